"""Lets a hook read the gradients of a step. mmengine clears them before any hook runs."""

from __future__ import annotations

from functools import partial
from typing import Any


def reads_gradients(hook: Any) -> Any:
    """For a hook's class: gradients stay until the next backward pass, as under mmcv."""
    start = hook.before_train

    def before_train(self: Any, runner: Any) -> None:
        _clear_late(runner.optim_wrapper)
        start(self, runner)

    hook.before_train = before_train
    return hook


def _clear_late(wrapper: Any) -> None:
    if "zero_grad" in vars(wrapper):  # another hook has asked
        return
    clear, backward = wrapper.zero_grad, wrapper.backward
    if wrapper._accumulative_counts > 1:  # mmcv, too, zeroed them right after the update
        wrapper.zero_grad = partial(clear, set_to_none=False)
        return

    def clear_and_backward(*args: Any, **kwargs: Any) -> None:
        clear()
        backward(*args, **kwargs)

    wrapper.zero_grad, wrapper.backward = lambda **options: None, clear_and_backward
