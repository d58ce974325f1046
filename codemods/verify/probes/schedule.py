"""The learning rate and momentum of every step of a run, from the runner's own hooks."""

from __future__ import annotations

from typing import Any

from . import tracing
from .isolation import Unmeasurable
from .session import Session

_SCHEDULING = ("LrUpdater", "MomentumUpdater", "ParamScheduler")


def curves(session: Session) -> dict[str, Any]:
    """As shares of the base values, for the groups with the lowest and the highest rate."""
    tracing.follow_calls(False)
    runner, progress = session.runner, session.progress
    runner._hooks = [hook for hook in runner._hooks if _schedules(hook)]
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
    length = len(session.loader) if session.by_epoch else progress.max_iters
    runner.outputs = {}
    for epoch in range(progress.max_epochs if session.by_epoch else 1):
        progress._epoch, progress._iter = epoch, epoch * length
        if epoch:
            runner.call_hook("before_train_epoch")
        for step in range(length):
            progress._iter, runner._inner_iter = epoch * length + step, step
            before = dict(batch_idx=step, data_batch=None) if session.on_mmengine else {}
            runner.call_hook("before_train_iter", **before)
            found["rate"].append(high["lr"] / bases[0])
            found["lowest rate"].append(low["lr"] / bases[1])
            found["momentum"].append(high.get("betas", [high.get("momentum", 0)])[0])
            runner.call_hook("after_train_iter", **dict(before, outputs={}) if before else {})
        runner.call_hook("after_train_epoch")
    return {"curves": found, "base": bases[0], "epoch": length if session.by_epoch else None}


def _schedules(hook: Any) -> bool:
    return any(word in tracing.lineage(hook) for word in _SCHEDULING)


def _base(group: dict[str, Any], key: str) -> float:
    return group.get(f"initial_{key}", group[key])
