"""Hooks that write the files which mmcv's runner left in the work directory."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook, LoggerHook

from .links import link_latest


class LatestLinkHook(Hook):
    """Points ``latest.pth`` at the newest checkpoint."""

    priority = "LOWEST"  # after the checkpoint is saved
    linked = None

    @master_only
    def after_train_epoch(self, runner: Any) -> None:
        newest = runner.message_hub.get_info("last_ckpt")
        if newest and newest != self.linked and Path(newest).is_file():
            link_latest(Path(newest))
            self.linked = newest

    def after_train_iter(self, runner: Any, *args: Any, **kwargs: Any) -> None:
        self.after_train_epoch(runner)


class JsonLogHook(Hook):
    """Writes ``NAME.log.json``, with mmcv's keys. The name is by default the run's time."""

    priority = "BELOW_NORMAL"  # the logger's, which is before the rate moves on

    def __init__(self, name: str | None = None) -> None:
        self.name = name

    def before_train(self, runner: Any) -> None:
        self.logger = next(hook for hook in runner.hooks if isinstance(hook, LoggerHook))
        self._write(runner, dict(seed=runner.seed, exp_name=runner.experiment_name))

    def after_train_iter(self, runner: Any, batch_idx: int, **kwargs: Any) -> None:
        step = (batch_idx if runner.log_processor.by_epoch else runner.iter) + 1
        if step % self.logger.interval == 0:
            values, _ = runner.log_processor.get_log_after_iter(runner, batch_idx, "train")
            self._log(runner, "train", runner.epoch + 1, step, values)

    def after_val_epoch(self, runner: Any, metrics: Any = None) -> None:
        if hasattr(self, "logger"):  # not in a run that only validates
            # `coco/bbox_mAP` was `bbox_mAP`, and `0/coco/bbox_mAP` was `0_bbox_mAP`.
            scores = {
                re.sub(r"[^/]*/", "", re.sub(r"^(\d+)/.*/", r"\1_", name)): score
                for name, score in metrics.items()
            }
            self._log(runner, "val", max(runner.epoch, 1), len(runner.val_dataloader), scores)

    def _log(self, runner: Any, mode: str, epoch: int, step: int, values: dict[str, Any]) -> None:
        line = dict(mode=mode, epoch=epoch, iter=step, lr=runner.optim_wrapper.get_lr()["lr"][0])
        self._write(runner, {**line, **{k: v for k, v in values.items() if k not in line}})

    @master_only
    def _write(self, runner: Any, line: dict[str, Any]) -> None:
        with Path(runner.work_dir, f"{self.name or runner.timestamp}.log.json").open("a") as file:
            print(json.dumps(line, default=lambda value: value.tolist()), file=file)
