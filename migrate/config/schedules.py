"""The learning-rate settings of each config whose schedule was rewritten, before and after."""

import json

from migrate.config.session import Session
from migrate.context import Context
from migrate.plan import ScheduleChange
from migrate.scan.recogniser import toolbox_part


def changed_schedules(context: Context) -> list[ScheduleChange]:
    session = Session.of(context)
    groups: dict[str, list[str]] = {}
    for path, now in session.load_all(list(session.first))[0].items():
        old, new = session.first.get(path, now).file.resolved, now.file.resolved
        if pair := toolbox_part("learning_rates").rewritten_schedule(old, new):
            groups.setdefault(json.dumps(pair, default=repr), []).append(path)
    changes = []
    for key, paths in groups.items():
        before, after = json.loads(key)
        changes.append(ScheduleChange(before, after, tuple(paths)))
    return sorted(changes, key=lambda change: (-len(change.configs), change.configs))
