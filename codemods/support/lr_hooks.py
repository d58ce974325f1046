"""Base classes for a project's own learning-rate policies. Stock ones are ``param_scheduler``."""

from __future__ import annotations

import math
from typing import Any, Sequence

from .hooks import Hook


def annealing_cos(start: float, end: float, factor: float, weight: float = 1.0) -> float:
    """Half a cosine wave from ``start`` to ``end``, as ``factor`` goes from 0 to 1."""
    return end + weight * (start - end) * (1 + math.cos(math.pi * factor)) / 2


def annealing_linear(start: float, end: float, factor: float) -> float:
    return start + factor * (end - start)


class LrUpdaterHook(Hook):
    """Sets each group's rate to ``get_lr(runner, its initial rate)``, after a warm-up."""

    priority = "HIGHEST"  # before mmengine notes the rate for its log

    def __init__(
        self,
        by_epoch: bool = True,
        warmup: str | None = None,
        warmup_iters: int = 0,
        warmup_ratio: float = 0.1,
        warmup_by_epoch: bool = False,
    ) -> None:
        self.by_epoch = by_epoch
        self.warmup = warmup
        self.warmup_iters = warmup_iters
        self.warmup_ratio = warmup_ratio
        self.warmup_by_epoch = warmup_by_epoch
        self.warmup_epochs = warmup_iters if warmup_by_epoch else None
        self.base_lr: list[float] = []
        self.regular_lr: list[float] = []

    def get_lr(self, runner: Any, base_lr: float) -> float:
        raise NotImplementedError

    def get_regular_lr(self, runner: Any) -> list[float]:
        return [self.get_lr(runner, rate) for rate in self.base_lr]

    def get_warmup_lr(self, cur_iters: int) -> list[float]:
        remaining = 1 - cur_iters / self.warmup_iters
        factor = {
            "constant": self.warmup_ratio,
            "linear": 1 - remaining * (1 - self.warmup_ratio),
            "exp": self.warmup_ratio**remaining,
        }[str(self.warmup)]
        return [rate * factor for rate in self.regular_lr]

    def before_run(self, runner: Any) -> None:
        groups = runner.optimizer.param_groups
        self.base_lr = [group.setdefault("initial_lr", group["lr"]) for group in groups]

    def before_train_epoch(self, runner: Any) -> None:
        if self.warmup_epochs is not None:
            self.warmup_iters = self.warmup_epochs * len(runner.data_loader)
        if self.by_epoch:
            self.regular_lr = self.get_regular_lr(runner)
            self._set_lr(runner, self.regular_lr)

    def before_train_iter(self, runner: Any) -> None:
        if not self.by_epoch:
            self.regular_lr = self.get_regular_lr(runner)
        if self.warmup and runner.iter < self.warmup_iters:
            self._set_lr(runner, self.get_warmup_lr(runner.iter))
        elif not self.by_epoch or runner.iter == self.warmup_iters:
            self._set_lr(runner, self.regular_lr)

    def _set_lr(self, runner: Any, lr_groups: Sequence[float]) -> None:
        for group, rate in zip(runner.optimizer.param_groups, lr_groups):
            group["lr"] = rate

    def _progress(self, runner: Any) -> tuple[int, int]:
        if self.by_epoch:
            return runner.epoch, runner.max_epochs
        return runner.iter, runner.max_iters


class StepLrUpdaterHook(LrUpdaterHook):
    def __init__(
        self, step: Any, gamma: float = 0.1, min_lr: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.step, self.gamma, self.min_lr = step, gamma, min_lr

    def get_lr(self, runner: Any, base_lr: float) -> float:
        done, _ = self._progress(runner)
        regular = isinstance(self.step, int)
        drops = done // self.step if regular else sum(done >= step for step in self.step)
        return max(base_lr * self.gamma**drops, self.min_lr or 0)


class PolyLrUpdaterHook(LrUpdaterHook):
    def __init__(self, power: float = 1.0, min_lr: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.power, self.min_lr = power, min_lr

    def get_lr(self, runner: Any, base_lr: float) -> float:
        done, total = self._progress(runner)
        return self.min_lr + (base_lr - self.min_lr) * (1 - done / total) ** self.power


class CosineAnnealingLrUpdaterHook(LrUpdaterHook):
    def __init__(self, min_lr: Any = None, min_lr_ratio: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.min_lr, self.min_lr_ratio = min_lr, min_lr_ratio

    def get_lr(self, runner: Any, base_lr: float) -> float:
        done, total = self._progress(runner)
        final = self.min_lr if self.min_lr_ratio is None else base_lr * self.min_lr_ratio
        return annealing_cos(base_lr, final, done / total)
