"""The learning-rate settings of each config whose schedule was rewritten, before and after."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from migrate.config.session import Session
from migrate.plan import ScheduleChange

if TYPE_CHECKING:
    from migrate.context import Context


def changed_schedules(context: Context) -> list[ScheduleChange]:
    session = Session.of(context)
    now, _ = session.load_all(list(session.first))
    groups: dict[str, list[str]] = {}
    for path, first in session.first.items():
        old, new = first.file.resolved, now[path].file.resolved if path in now else {}
        if (
            isinstance(old.get("lr_config"), dict)
            and new
            and old["lr_config"] != new.get("lr_config")
        ):
            groups.setdefault(json.dumps([_part(old), _part(new)], default=repr), []).append(path)
    changes = []
    for key, paths in groups.items():
        before, after = json.loads(key)
        changes.append(ScheduleChange(before, after, tuple(paths)))
    return sorted(changes, key=lambda change: (-len(change.configs), change.configs))


def _part(config: dict[str, Any]) -> dict[str, Any]:
    def at(*keys: str) -> Any:
        value: Any = config
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    return {
        "rate": at("optim_wrapper", "optimizer", "lr") or at("optimizer", "lr"),
        "epochs": at("train_cfg", "max_epochs") or at("runner", "max_epochs") or at("total_epochs"),
        "iterations": at("train_cfg", "max_iters") or at("runner", "max_iters"),
        "lr_config": at("lr_config"),
        "param_scheduler": at("param_scheduler"),
    }
