"""Base classes for hooks whose methods take only the runner."""

from __future__ import annotations

from typing import Any, Iterable

import mmengine.hooks
import torch

from .gradients import update_parameters
from .registry import Registry

# The project's hooks come first: mmengine has since taken names such as EarlyStoppingHook.
HOOKS = Registry("hook", parent=mmengine.HOOKS, scope=__name__.replace(".", "_"))


class Hook(mmengine.hooks.Hook):
    """An mmengine hook that finds the batch and the outputs on the runner, not in arguments."""

    stages = (
        *("before_run", "before_train_epoch", "before_train_iter"),
        *("after_train_iter", "after_train_epoch", "before_val_epoch"),
        *("before_val_iter", "after_val_iter", "after_val_epoch", "after_run"),
    )

    def before_epoch(self, runner: Any) -> None:
        """Runs before training and validation epochs alike."""

    def after_epoch(self, runner: Any) -> None:
        """Runs after training and validation epochs alike."""

    def before_iter(self, runner: Any) -> None:
        """Runs before training and validation steps alike."""

    def after_iter(self, runner: Any) -> None:
        """Runs after training and validation steps alike."""

    def _before_epoch(self, runner: Any, **_: Any) -> None:
        self.before_epoch(runner)

    def _after_epoch(self, runner: Any, **_: Any) -> None:
        self.after_epoch(runner)

    def before_train_iter(self, runner: Any) -> None:
        self.before_iter(runner)

    def after_train_iter(self, runner: Any) -> None:
        self.after_iter(runner)

    def before_val_iter(self, runner: Any) -> None:
        self.before_iter(runner)

    def after_val_iter(self, runner: Any) -> None:
        self.after_iter(runner)

    def every_n_epochs(self, runner: Any, n: int) -> bool:
        return n > 0 and (runner.epoch + 1) % n == 0

    def every_n_iters(self, runner: Any, n: int) -> bool:
        return n > 0 and (runner.iter + 1) % n == 0

    def every_n_inner_iters(self, runner: Any, n: int) -> bool:
        return n > 0 and (runner.inner_iter + 1) % n == 0

    def end_of_epoch(self, runner: Any) -> bool:
        return runner.inner_iter + 1 == len(runner.data_loader)

    def is_last_epoch(self, runner: Any) -> bool:
        return runner.epoch + 1 == runner.max_epochs

    def is_last_iter(self, runner: Any) -> bool:
        return runner.iter + 1 == runner.max_iters


@HOOKS.register_module()
class OptimizerHook(Hook):
    """Updates the parameters as ``optim_wrapper`` in the config says.

    While a subclass is registered, the runner leaves the update to it.
    """

    priority = "ABOVE_NORMAL"

    def __init__(self, grad_clip: dict[str, Any] | None = None, *_: Any, **__: Any) -> None:
        self.grad_clip = grad_clip

    def clip_grads(self, params: Iterable[torch.Tensor]) -> Any:
        used = [param for param in params if param.requires_grad and param.grad is not None]
        return torch.nn.utils.clip_grad_norm_(used, **(self.grad_clip or {})) if used else None

    def after_train_iter(self, runner: Any) -> None:
        wrapper = runner.optim_wrapper
        if self.grad_clip is not None:
            # Inside the wrapper's step, where mixed-precision gradients are back to scale.
            wrapper.clip_grad_kwargs, wrapper.grad_name = self.grad_clip, "grad_norm"
            wrapper.clip_func = lambda params, **_: self.clip_grads(params)
        update_parameters(wrapper, runner.outputs["loss"])


class Fp16OptimizerHook(OptimizerHook):
    """Loss scaling is now done by ``AmpOptimWrapper``."""


class GradientCumulativeOptimizerHook(OptimizerHook):
    """``optim_wrapper`` accumulates by itself. The counts here are for a subclass's own update."""

    def __init__(self, cumulative_iters: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cumulative_iters = cumulative_iters
        self.divisible_iters = self.remainder_iters = 0
        self.initialized = False

    def _init(self, runner: Any) -> None:
        self.remainder_iters = runner.max_iters % self.cumulative_iters
        self.divisible_iters = runner.max_iters - self.remainder_iters
        self.initialized = True

    def _get_loss_factor(self, runner: Any) -> int:
        is_whole = runner.iter < runner.max_iters - self.remainder_iters
        return self.cumulative_iters if is_whole else self.remainder_iters

    def before_run(self, runner: Any) -> None:
        if self.cumulative_iters > 1:  # given in code, it may not be in the config
            runner.optim_wrapper._accumulative_counts = self.cumulative_iters


class GradientCumulativeFp16OptimizerHook(GradientCumulativeOptimizerHook, Fp16OptimizerHook):
    """Loss scaling is now done by ``AmpOptimWrapper``."""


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
