"""What an owner must know before saying yes: the lists of the first screen."""

import shlex
from collections import Counter
from typing import NamedTuple

from migrate.plan import Plan, Safety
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
    for first, *others in outline.changes_by_key(plan):
        if first.behaviour:
            values = "" if others else outline.change_values(first)
            text = f"{outline.change_key(first)}{values and ': '}{values}"
            extent = outline.extent(outline.configs_of([first, *others]))
            entries.append(Entry(first.kind, text, extent, first.codemod))
    for name, reason in plan.reasons.items():
        paths = [edit.path for edit in plan.edits if name in edit.codemods and not edit.is_config]
        if paths and reason.safety is not Safety.SAFE:
            entries.append(Entry("code", reason.summary, outline.extent(paths, "file"), name))
    return _one_of_each_first(entries)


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
    project = plan.project
    environment = f"../{project.root.name}-env{plan.target}"
    commands = [["cd", str(project.root)]]
    if plan.flags is not None:
        path = f"./{project.scope}" if project.scope else "."
        commands.append(["migrate", "upgrade", path, *plan.flags, "--yes"])
    commands.append(["migrate", "env", ".", environment])
    advised = [line for one in plan.advice for line in one.commands if line.startswith("migrate ")]
    verify = shlex.join(["migrate", "verify", ".", "--python", environment])
    return [*map(shlex.join, commands), *advised[:MOST_ADVISED], verify]
