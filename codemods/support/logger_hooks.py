"""The base of a project's own logger hook, and the ``.log.json`` file that its tools read."""

from __future__ import annotations

import json
from numbers import Real
from pathlib import Path
from typing import Any

import torch

from .hooks import Hook


class LoggerHook(Hook):
    """Calls ``log`` with means in ``runner.log_buffer.output``, and with each set of metrics."""

    # Just before mmengine's logger, which resets the peak memory, and before the rate moves on.
    priority = 59

    def __init__(
        self,
        interval: int = 10,
        ignore_last: bool = True,
        reset_flag: bool = False,
        by_epoch: bool = True,
    ) -> None:
        self.interval = interval
        self.ignore_last = ignore_last
        self.reset_flag = reset_flag
        self.by_epoch = by_epoch

    def log(self, runner: Any) -> None:
        raise NotImplementedError

    def after_train_iter(self, runner: Any) -> None:
        is_due = self.get_iter(runner, inner_iter=True) % self.interval == 0
        if is_due or (not self.ignore_last and self.end_of_epoch(runner)):
            runner.log_buffer.average(self.interval)
            for name in ("data_time", "grad_norm", "time"):  # mmengine measures these
                if (history := runner.message_hub.log_scalars.get(f"train/{name}")) is not None:
                    runner.log_buffer.output[name] = float(history.mean(self.interval))
            self.log(runner)
            runner.log_buffer.clear_output()

    def get_mode(self, runner: Any) -> str:
        return "train" if "time" in runner.log_buffer.output else "val"

    def get_epoch(self, runner: Any) -> int:
        return runner.epoch_number

    def get_iter(self, runner: Any, inner_iter: bool = False) -> int:
        return (runner.inner_iter if inner_iter and self.by_epoch else runner.iter) + 1

    @staticmethod
    def is_scalar(val: Any, include_np: bool = True, include_torch: bool = True) -> bool:
        if torch.is_tensor(val):
            return include_torch and val.numel() == 1
        return isinstance(val, Real) or (include_np and getattr(val, "ndim", None) == 0)

    def get_lr_tags(self, runner: Any) -> dict[str, float]:
        return _first_groups("learning_rate", runner.current_lr())

    def get_momentum_tags(self, runner: Any) -> dict[str, float]:
        return _first_groups("momentum", runner.current_momentum())

    def get_loggable_tags(
        self,
        runner: Any,
        allow_scalar: bool = True,
        allow_text: bool = False,
        add_mode: bool = True,
        tags_to_skip: Any = ("time", "data_time"),
    ) -> dict[str, Any]:
        prefix = f"{self.get_mode(runner)}/" if add_mode else ""
        tags = {
            prefix + name: value
            for name, value in runner.log_buffer.output.items()
            if name not in tags_to_skip
            and (allow_scalar or not self.is_scalar(value))
            and (allow_text or not isinstance(value, str))
        }
        return {**tags, **self.get_lr_tags(runner), **self.get_momentum_tags(runner)}


class JsonLogHook(LoggerHook):
    """Writes ``WORK_DIR/TIME.log.json``: the run's ``meta``, then a line for each log entry."""

    def before_run(self, runner: Any) -> None:
        self._write(runner, runner.meta)

    def log(self, runner: Any) -> None:
        line = dict(
            mode=self.get_mode(runner),
            epoch=self.get_epoch(runner),
            iter=self.get_iter(runner, inner_iter=True),
            lr=next(iter(self.get_lr_tags(runner).values())),
        )
        if torch.cuda.is_available() and line["mode"] == "train":
            line["memory"] = torch.cuda.max_memory_allocated() // 2**20
        for name, value in runner.log_buffer.output.items():
            line[name] = round(float(value), 5) if self.is_scalar(value) else value
        self._write(runner, line)

    def _write(self, runner: Any, line: dict[str, Any]) -> None:
        if line and runner.rank == 0:
            with Path(runner.work_dir, f"{runner.timestamp}.log.json").open("a") as file:
                print(json.dumps(line, default=str), file=file)


def _first_groups(label: str, values: Any) -> dict[str, float]:
    if isinstance(values, dict):
        return {f"{label}/{name}": groups[0] for name, groups in values.items()}
    return {label: values[0]}
