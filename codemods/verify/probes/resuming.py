"""A run that goes on after a checkpoint, and the script started again from that checkpoint.

Both go through the rest of the run with their schedule's hooks alone, in short epochs.
"""

from __future__ import annotations

import argparse
import math
import sys
import zlib
from itertools import islice
from pathlib import Path
from typing import Any, Iterator

import torch

from . import schedule, tracing
from .command_line import before_parsing
from .isolation import Unmeasurable
from .session import Session

EPOCH_LENGTH = 2
"""The two real steps are the first epoch."""
STEPS_BEFORE, STEPS_AFTER = 10, 100
_FLAGS = ("--resume-from", "--resume_from", "--resume")


def uninterrupted(session: Session) -> dict[str, Any]:
    """The run's own hook writes a checkpoint: in most schedules, after the rate's first drop."""
    runner, progress = session.runner, session.progress
    savers = (one for one in runner._hooks if "CheckpointHook" in tracing.lineage(one).split())
    saver = next(savers, None)
    if not saver or not getattr(saver, "save_optimizer", True):
        raise Unmeasurable("the run writes no checkpoint that holds its optimizer")
    if not session.on_mmengine:
        raise Unmeasurable("only runs on mmengine are resumed")
    if session.by_epoch:
        stop = EPOCH_LENGTH * min(math.ceil(0.75 * progress.max_epochs), progress.max_epochs - 1)
    else:
        stop = min(STEPS_BEFORE, progress.max_iters - 1)
    if stop <= progress._iter:
        raise Unmeasurable("the run is too short to be interrupted")
    saver.interval, saver.by_epoch, saver.save_begin = 1, session.by_epoch, 0
    steps = schedule.run_hooks(session, EPOCH_LENGTH)
    while next(steps) < stop - 1:
        pass
    runner._hooks.append(saver)
    next(steps)
    runner._hooks.remove(saver)
    written = [file for file in Path(runner.work_dir).rglob("*.pth") if not file.is_symlink()]
    if not written:
        raise Unmeasurable("its checkpoint hook wrote no .pth file")
    newest = max(written, key=lambda file: file.stat().st_mtime)
    return {"position": _position(session), **_state(session, steps), "checkpoint": str(newest)}


def resumed(session: Session) -> dict[str, Any]:
    position = _position(session)
    steps = schedule.run_hooks(session, EPOCH_LENGTH)
    next(steps, None)
    return {**_state(session, steps), "position": position}


def _position(session: Session) -> dict[str, int]:
    progress = session.progress
    return {"step": progress._iter, "epoch": progress._epoch if session.by_epoch else 0}


def _state(session: Session, steps: Iterator[int]) -> dict[str, Any]:
    optimizers = session.optimizers
    names = {one: name for name, one in session.model.named_parameters()}
    tensors = session.model.state_dict()
    state = {
        "weights": {name: _digest(tensors[name]) for name in session.state() if name in tensors},
        "optimizer": {
            f"{key} of {names.get(parameter)}": _digest(value)
            for optimizer in optimizers
            for parameter, kept in optimizer.state.items()
            for key, value in kept.items()
        },
    }

    def rates() -> list[list[float]]:
        groups = (group for optimizer in optimizers for group in optimizer.param_groups)
        return [[group["lr"], schedule.momentum(group)] for group in groups]

    return {**state, "rates": [rates(), *(rates() for _ in islice(steps, STEPS_AFTER))]}


def _digest(value: Any) -> Any:
    if torch.is_tensor(value):
        return zlib.crc32(value.detach().float().contiguous().numpy().tobytes())
    return value if isinstance(value, (int, float)) else None


class Restart:
    """Hands a script the checkpoint as its user would: by its option, or else in the config."""

    def __init__(self, checkpoint: str) -> None:
        self.checkpoint = checkpoint
        self.flag: str | None = None
        before_parsing(self._pass_by_option)

    def _pass_by_option(self, parser: argparse.ArgumentParser) -> None:
        known = parser._option_string_actions
        flags = [flag for flag in _FLAGS if flag in known and known[flag].nargs != 0]
        if flags and not self.flag:
            self.flag = flags[0]
            sys.argv += [self.flag, self.checkpoint]

    def adjust(self, cfg: Any) -> None:
        if self.flag:
            return
        if "data" in cfg:
            cfg["resume_from"] = self.checkpoint
        else:
            cfg["resume"], cfg["load_from"] = True, self.checkpoint
