"""Averaging the weights with the warm-up that mmengine's hook lacks."""

from __future__ import annotations

from typing import Any

from mmengine.hooks import EMAHook


class WarmUpEMAHook(EMAHook):
    """Starts from the initial weights, with a momentum that rises as ``step / warm_up``."""

    def __init__(self, momentum: float = 0.0002, warm_up: int = 100, **options: Any) -> None:
        super().__init__(momentum=momentum, **options)
        self.momentum = momentum
        self.warm_up = warm_up

    def before_train(self, runner: Any) -> None:
        super().before_train(runner)
        if runner.iter == 0:
            self.ema_model.module.load_state_dict(self.src_model.state_dict())

    def after_train_iter(self, runner: Any, **arguments: Any) -> None:
        average, step = self.ema_model, runner.iter
        average.momentum = min(self.momentum, (step + 1) / (step + self.warm_up))
        average.steps.fill_(step + average.interval)  # at 0, it would copy and not average
        super().after_train_iter(runner, **arguments)
