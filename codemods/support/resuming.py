"""Continuing a run, whether its checkpoint was written by mmcv or by mmengine."""

from __future__ import annotations

import itertools
import re
import warnings
from typing import Any


def steps_done(meta: dict[str, Any], world_size: int) -> int:
    """The checkpoint's step count, rescaled if it was trained on another number of GPUs."""
    pattern = r"(?m)^gpu_ids = (?:range\((\d+), (\d+)\)|\[([\d, ]+)\])$"
    found = re.search(pattern, meta.get("config", ""))
    if found is None:
        return meta["iter"]
    first, end, listed = found.groups()
    gpus = len(listed.split(",")) if listed else int(end) - int(first)
    # Before mmdet 2.8 the training script recorded one GPU for every distributed run.
    if gpus == 1 and re.match(r"[01]\.|2\.[0-7](?!\d)", str(meta.get("mmdet_version"))):
        return meta["iter"]
    return meta["iter"] * gpus // world_size


def start_schedulers(runner: Any, by_epoch: bool) -> None:
    """Build ``param_scheduler`` and wind it forward to where the run stands.

    mmengine's schedulers multiply the current rate, so they must start from the initial one.
    Replaying them needs no stored state, and follows a schedule that was edited since.
    """
    schedule = runner.cfg.get("param_scheduler")
    if not schedule:
        return
    wrapper = runner.optim_wrapper
    for one in wrapper.values() if hasattr(wrapper, "values") else [wrapper]:
        for group in one.param_groups:
            for name in ("lr", "momentum"):
                if f"initial_{name}" in group:
                    _restore(group, name)
    built = runner.param_schedulers = runner.build_param_scheduler(schedule)
    schedulers = list(itertools.chain(*built.values())) if isinstance(built, dict) else built
    epoch_length = max(runner.iter // runner.epoch, 1) if runner.epoch else 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected call of `scheduler.step")
        for step in range(1, runner.iter + 1):
            ends_epoch = epoch_length and step % epoch_length == 0
            ends_epoch = ends_epoch and step // epoch_length <= runner.epoch and by_epoch
            for scheduler in sorted(schedulers, key=lambda one: one.by_epoch):
                if ends_epoch or not scheduler.by_epoch:
                    scheduler.step()


def _restore(group: dict[str, Any], name: str) -> None:
    group[name] = group[f"initial_{name}"]
    if name == "momentum" and "betas" in group:
        group["betas"] = (group[name], group["betas"][1])
