"""Calling hooks of either kind, and the runner's own hook for validation losses."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable

import torch
from mmengine.hooks import CheckpointHook

from .hooks import Hook


def call_stage(hook: Any, stage: str, runner: Any, arguments: dict[str, Any]) -> None:
    """Give a hook the arguments that its method takes."""
    # A project's hook may have a helper with the name of a stage that mmengine added.
    if isinstance(hook, Hook) and stage not in Hook.stages:
        return
    method = getattr(hook, stage, None)
    if isinstance(hook, CheckpointHook):
        runner = _ForCheckpointHook(runner)
    if method is not None:
        takes_more = _takes_more_than_runner(getattr(method, "__func__", method))
        method(runner, **(arguments if takes_more else {}))


class _ForCheckpointHook:
    """The runner, whose ``save_checkpoint`` takes mmcv's arguments: a project may replace it."""

    def __init__(self, runner: Any) -> None:
        self.runner = runner

    def __getattr__(self, name: str) -> Any:
        return getattr(self.runner, name)

    def save_checkpoint(self, out_dir: str, filename: str, *_: Any, **options: Any) -> None:
        kept = {key: options[key] for key in ("save_optimizer", "create_symlink") if key in options}
        meta = {**self.runner.checkpoint_meta, **options["meta"]}
        if self.runner.rank == 0:
            self.runner.save_checkpoint(out_dir, filename_tmpl=filename, meta=meta, **kept)


@functools.lru_cache(maxsize=None)
def _takes_more_than_runner(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters
    keywords = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return keywords or not {"batch_idx", "metrics", "checkpoint"}.isdisjoint(parameters)


def announce_validation(runner: Any, stage: str) -> None:
    """mmengine's own hooks expect its validation loop, so only the project's hear of this one."""
    if stage == "before_val_epoch":
        runner.log_buffer.clear()
    elif stage == "after_val_epoch":
        runner.log_buffer.average()
    for hook in runner.hooks:
        if isinstance(hook, Hook):
            getattr(hook, stage)(runner)
    runner.log_buffer.publish(runner)


@torch.no_grad()
def measure_losses(runner: Any, data_loader: Any, batches: Any = None) -> None:
    """Log the mean of the detector's ``val_step`` over a loader, or over some of its batches."""
    training_data = runner.data_loader
    runner.mode, runner.data_loader = "val", data_loader
    runner.model.eval()
    runner.call_hook("before_val_epoch")
    for index, batch in enumerate(batches or data_loader):
        runner._inner_iter, runner.data_batch = index, batch
        runner.call_hook("before_val_iter")
        runner.run_iter(batch, train_mode=False)
        runner.call_hook("after_val_iter")
    runner.call_hook("after_val_epoch")
    runner.mode, runner.data_loader = "train", training_data


class ValLossHook(Hook):
    """Measures the validation losses every few epochs or steps."""

    priority = "LOWEST"

    def __init__(self, data_loader: Any, interval: int) -> None:
        self.data_loader = data_loader
        self.interval = interval

    def after_train_epoch(self, runner: Any) -> None:
        last = self.is_last_epoch(runner)
        if runner.by_epoch and (last or self.every_n_epochs(runner, self.interval)):
            measure_losses(runner, self.data_loader)

    def after_train_iter(self, runner: Any) -> None:
        if not runner.by_epoch and self.every_n_iters(runner, self.interval):
            measure_losses(runner, self.data_loader, [next(iter(self.data_loader))])
