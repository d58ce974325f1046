"""What an owner must know before saying yes: the lists of the first screen."""

import os
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from migrate.plan import ConfigChange, Plan, Safety
from migrate.report import outline

MOST_ADVISED = 2


class Entry(NamedTuple):
    label: str
    text: str
    extent: str
    codemod: str


def behaviour_changes(plan: Plan) -> list[Entry]:
    """Settings that differ in effect, and code that was edited on a judgement."""
    entries = []
    groups = [group for group in outline.changes_by_key(plan) if group[0].behaviour]
    moved = [group[0] for group in groups if group[0].kind == "moved" and not group[0].old]
    for first, *others in groups:
        if any(_is_inside(first, section) for section in moved):
            continue
        values = "" if others else outline.change_values(first)
        text = f"{outline.change_key(first)}{values and ': '}{values}"
        if first in moved and (inside := sum(_is_inside(one[0], first) for one in groups)):
            text += f", with {outline.plural(inside, 'change')} in it"
        extent = outline.extent(outline.configs_of([first, *others]))
        entries.append(Entry(first.kind, text, extent, first.codemod))
    for name, reason in plan.reasons.items():
        paths = [edit.path for edit in plan.edits if name in edit.codemods and not edit.is_config]
        if paths and reason.safety is not Safety.SAFE:
            entries.append(Entry("code", reason.summary, outline.extent(paths, "file"), name))
    return _one_of_each_first(entries)


def _is_inside(change: ConfigChange, section: ConfigChange) -> bool:
    key, outer = (
        (change.old_key, section.old_key) if change.old_key else (change.new_key, section.new_key)
    )
    return (key or "").startswith((f"{outer}.", f"{outer}["))


def open_findings(plan: Plan) -> list[Entry]:
    entries = [
        Entry(one.safety.value, one.message, outline.extent(group.places, "place"), one.codemod)
        for group in outline.finding_groups(plan)
        if (one := group.first).safety is not Safety.SAFE
    ]
    return sorted(_one_of_each_first(entries), key=lambda entry: entry.label != Safety.MANUAL)


def _one_of_each_first(entries: list[Entry]) -> list[Entry]:
    """So that a list that is cut short still shows every cause."""
    seen: Counter[str] = Counter()
    ranked = []
    for index, entry in enumerate(entries):
        ranked.append((seen[entry.codemod], index, entry))
        seen[entry.codemod] += 1
    return [entry for _, _, entry in sorted(ranked)]


def next_commands(plan: Plan) -> list[str]:
    if not plan.edits:
        return []
    root = plan.project.root
    project, environment = _shown(root), _shown(root.parent / f"{root.name}-env{plan.target}")
    commands = [["migrate", "env", project, environment]]
    if plan.flags is not None:
        path = _shown(root / plan.project.scope)
        commands.insert(0, ["migrate", "upgrade", path, *plan.flags, "--yes"])
    advised = [line for one in plan.advice for line in one.commands if line.startswith("migrate ")]
    verify = shlex.join(["migrate", "verify", project, "--python", environment])
    return [*map(shlex.join, commands), *advised[:MOST_ADVISED], verify]


def _shown(path: Path) -> str:
    """From the current folder, if it is near."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith(("-", "../..")) else relative
