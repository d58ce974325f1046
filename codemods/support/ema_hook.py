"""An average of the weights that is stored in the model, as existing checkpoints have it."""

from __future__ import annotations

from typing import Any

from .hooks import HOOKS, Hook


@HOOKS.register_module()
class EMAHook(Hook):
    """Keeps averages as ``ema_*`` buffers, and swaps them in between epochs.

    mmengine's hook of this name warms up differently, and swaps only around its own validation.
    """

    def __init__(
        self,
        momentum: float = 0.0002,
        interval: int = 1,
        warm_up: int = 100,
        resume_from: str | None = None,
    ) -> None:
        self.momentum = momentum**interval
        self.interval = interval
        self.warm_up = warm_up
        self.checkpoint = resume_from
        self.pairs: list[tuple[Any, Any]] = []

    def before_run(self, runner: Any) -> None:
        model = runner.model.module
        for name, parameter in model.named_parameters():
            average = parameter.detach().clone()
            model.register_buffer("ema_" + name.replace(".", "_"), average)
            self.pairs.append((parameter.data, average))
        if self.checkpoint is not None:
            runner.resume(self.checkpoint)

    def after_train_iter(self, runner: Any) -> None:
        if runner.iter % self.interval == 0:
            weight = min(self.momentum, (runner.iter + 1) / (runner.iter + self.warm_up))
            for value, average in self.pairs:
                average.lerp_(value, weight)

    def before_train_epoch(self, runner: Any) -> None:
        for value, average in self.pairs:
            previous = value.clone()
            value.copy_(average)
            average.copy_(previous)

    after_train_epoch = before_train_epoch
