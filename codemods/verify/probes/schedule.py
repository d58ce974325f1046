"""The learning rate and momentum of every step of a run, from the runner's own hooks."""

from __future__ import annotations

from typing import Any, Iterator

from . import tracing
from .isolation import Unmeasurable
from .session import Session

_SCHEDULING = ("LrUpdater", "MomentumUpdater", "ParamScheduler")


def curves(session: Session) -> dict[str, Any]:
    """As shares of the base values, for the groups with the lowest and the highest rate."""
    groups = [
        group
        for group in session.optimizers[0].param_groups
        if _base(group, "lr") and any(one.requires_grad for one in group["params"])
    ]
    if not groups:
        raise Unmeasurable("no parameter has a learning rate")
    low, high = (pick(groups, key=lambda group: _base(group, "lr")) for pick in (min, max))
    bases = _base(high, "lr"), _base(low, "lr")
    found: dict[str, list[float]] = {"rate": [], "lowest rate": [], "momentum": []}
    length = len(session.loader)
    for _ in run_hooks(session, length):
        found["rate"].append(high["lr"] / bases[0])
        found["lowest rate"].append(low["lr"] / bases[1])
        found["momentum"].append(momentum(high))
    return {"curves": found, "base": bases[0], "epoch": length if session.by_epoch else None}


def run_hooks(session: Session, epoch_length: int) -> Iterator[int]:
    """Go through the rest of the run with the schedule's hooks alone; yields each step's number."""
    tracing.follow_calls(False)
    runner, progress = session.runner, session.progress
    runner._hooks = [hook for hook in runner._hooks if _schedules(hook)]
    runner.outputs = {}
    length = epoch_length if session.by_epoch else progress.max_iters
    epochs = range(progress._epoch, progress.max_epochs) if session.by_epoch else range(1)
    for epoch in epochs:
        if epoch > epochs.start:
            progress._epoch = epoch
            runner.call_hook("before_train_epoch")
        for step in range(max(progress._iter - epoch * length, 0), length):
            runner._inner_iter = step
            before = dict(batch_idx=step, data_batch=None) if session.on_mmengine else {}
            runner.call_hook("before_train_iter", **before)
            yield progress._iter
            runner.call_hook("after_train_iter", **dict(before, outputs={}) if before else {})
            progress._iter += 1
        runner.call_hook("after_train_epoch")


def momentum(group: dict[str, Any]) -> float:
    return group.get("betas", [group.get("momentum", 0)])[0]


def _schedules(hook: Any) -> bool:
    return any(word in tracing.lineage(hook) for word in _SCHEDULING)


def _base(group: dict[str, Any], key: str) -> float:
    return group.get(f"initial_{key}", group[key])
