"""What the readable reports say and in what order, apart from how it is drawn."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from migrate.plan import ConfigChange, FileEdit, Finding, Plan, Reason, Safety

MOST_CONFIG_DIFFS = 12
MOST_VALUES = 4
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")
_URGENCY = (Safety.MANUAL, Safety.REVIEW, Safety.SAFE)
_ENGINE = Reason(
    "Keep the record of the migration.",
    "The state file tells later runs how far the project has come. Findings under this name are "
    "about files that no codemod could work on.",
)


@dataclass(frozen=True)
class FindingGroup:
    """Findings that differ only in where they are."""

    findings: list[Finding]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def places(self) -> list[str]:
        return [f"{one.path}:{one.line}" for one in self.findings]


def printable(text: str) -> str:
    """Users' text must not steer the terminal, nor start a line of the report."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def summary_rows(plan: Plan) -> list[tuple[str, str]]:
    project = plan.project
    actions = Counter(edit.action for edit in plan.edits)
    configs = sum(edit.is_config for edit in plan.edits)
    files = f"{actions['modify']} changed ({plural(configs, 'config')}), {actions['create']} new"
    files += f", {actions['delete']} deleted" if actions["delete"] else ""
    stack = f" ({plan.stack} stack)" if plan.target == 3 else ""
    passed = [f"{path} ({why})" for path, why in plan.not_entered.items()]
    rows = [
        ("Project", str(project.root / project.scope)),
        ("Migration", f"mmdet {project.origin} {project.shape.value} → {plan.target}.x{stack}"),
        *(("Evidence", line) for line in project.evidence),
        ("Becomes", plan.outcome),
        ("Files", files if plan.edits else "nothing to change"),
        ("Findings", ", ".join(f"{plan.count(safety)} {safety.value}" for safety in _URGENCY)),
        ("Not entered", abridged(passed, 8)),
    ]
    return [row for row in rows if row[1]]


def open_counts(plan: Plan) -> str:
    counts = (f"{plan.count(one)} {one.value}" for one in _URGENCY[:2] if plan.count(one))
    return ", ".join(counts) or "nothing"


def reason(plan: Plan, codemod: str) -> Reason:
    return plan.reasons.get(codemod, _ENGINE if codemod == "engine" else Reason(""))


def files_by_codemod(plan: Plan) -> dict[str, int]:
    counts = Counter(name for edit in plan.edits for name in edit.codemods)
    return {name: count for name, count in counts.most_common() if name != "engine"}


def ordered_changes(plan: Plan) -> list[ConfigChange]:
    """Changes of behaviour first; then by codemod, the most widespread on top."""
    return sorted(
        plan.config_changes,
        key=lambda c: (not c.behaviour, c.codemod, -len(c.configs), c.old_key or c.new_key or ""),
    )


def changes_by_key(plan: Plan) -> list[list[ConfigChange]]:
    """Changes that differ only in their values, in the order of `ordered_changes`."""
    groups: dict[object, list[ConfigChange]] = {}
    for one in ordered_changes(plan):
        groups.setdefault((one.behaviour, one.codemod, one.old_key, one.new_key), []).append(one)
    return list(groups.values())


def configs_of(changes: Iterable[ConfigChange]) -> list[str]:
    return sorted({path for change in changes for path in change.configs})


def merged_changes(plan: Plan) -> list[ConfigChange]:
    """For reading: a key that only moved is one change, whatever values it carried."""
    groups: dict[object, list[ConfigChange]] = {}
    for change in ordered_changes(plan):
        only_moved = change.old == change.new and not change.behaviour
        key = (change.old_key, change.new_key, change.codemod) if only_moved else change
        groups.setdefault(key, []).append(change)
    merged = []
    for first, *others in groups.values():
        if others:
            values = [one.old for one in (first, *others) if one.old]
            shown = " | ".join(values[:MOST_VALUES] + ["…"] * (len(values) > MOST_VALUES)) or None
            configs = tuple(path for one in (first, *others) for path in one.configs)
            first = replace(first, old=shown, new=shown, configs=configs)
        merged.append(first)
    return merged


def change_key(change: ConfigChange) -> str:
    if change.old_key and change.new_key and change.old_key != change.new_key:
        return f"{change.old_key} → {change.new_key}"
    return change.new_key or change.old_key or ""


def change_values(change: ConfigChange) -> str:
    return " → ".join(dict.fromkeys(filter(None, (change.old, change.new))))


def extent(items: Sequence[str], noun: str = "config") -> str:
    return items[0] if len(items) == 1 else plural(len(items), noun)


def shown_and_folded(plan: Plan) -> tuple[list[FileEdit], list[str]]:
    """The edits worth reading line by line, and a sentence for each kind that is left out."""
    modified = [edit for edit in plan.edits if edit.action == "modify"]
    configs = [edit for edit in modified if edit.is_config]
    notes = []
    if len(configs) > MOST_CONFIG_DIFFS:
        modified = [edit for edit in modified if not edit.is_config]
        notes.append(f"The edits to {len(configs)} configs are summed up in the config changes.")
    for action, label in (("create", "New"), ("delete", "Deleted")):
        if paths := [edit.path for edit in plan.edits if edit.action == action]:
            notes.append(f"{label}: {abridged(paths, 20)}.")
    return modified, [*notes, "`--format patch` shows every line."] if notes else []


def finding_groups(plan: Plan) -> list[FindingGroup]:
    groups: dict[tuple[object, ...], FindingGroup] = {}
    for finding in sorted(plan.findings, key=lambda one: (_URGENCY.index(one.safety), one.codemod)):
        key = finding.safety, finding.codemod, finding.message, finding.fix
        groups.setdefault(key, FindingGroup([])).findings.append(finding)
    return list(groups.values())


def abridged(items: list[str], most: int) -> str:
    more = f", and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
