"""What the review page shows, as the data that its script draws."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from migrate.errors import UnreadableFile
from migrate.plan import FileEdit, Finding, Plan
from migrate.report import outline, summary
from migrate.report.curves import chart
from migrate.report.outline import printable
from migrate.report.page.blame import Blame, Version
from migrate.report.page.blocks import blocks
from migrate.report.page.settings import SettingAuthors
from migrate.source.notebook import SUFFIX, code_cells
from migrate.source.text import split_lines

_CELL_TITLE = "# %% cell {}"
_IN_CELL = re.compile(r"cell (\d+), line (\d+): ")


def page_data(plan: Plan) -> dict[str, Any]:
    authors = SettingAuthors(plan.config_changes)
    edits = sorted(plan.edits, key=lambda edit: (edit.action != "modify", edit.is_config))
    files = [_edited_file(edit, authors) for edit in edits]
    files += [_quoted_file(path, text) for path, text in sorted(plan.quoted.items())]
    configs = sorted(
        {*outline.configs_of(plan.config_changes)}.union(*(one.configs for one in plan.schedules))
    )
    number = {path: index for index, path in enumerate(configs)}
    used = {name for edit in plan.edits for name in edit.codemods}
    used |= {one.codemod for one in plan.findings} | {one.codemod for one in plan.config_changes}
    reasons = {name: outline.reason(plan, name) for name in (*plan.reasons, *sorted(used))}
    return {
        "facts": [(label, printable(value)) for label, value in outline.summary_rows(plan)],
        "behaviour": [entry._asdict() for entry in summary.behaviour_changes(plan)],
        "commands": summary.next_commands(plan),
        "advice": [asdict(advice) for advice in plan.advice],
        "codemods": [
            {"id": name, "summary": one.summary, "why": one.why} for name, one in reasons.items()
        ],
        "findings": _findings(plan),
        "files": files,
        "configs": list(map(printable, configs)),
        "changes": [
            {
                "behaviour": group[0].behaviour,
                "codemod": group[0].codemod,
                "kind": group[0].kind,
                "keys": (group[0].old_key, group[0].new_key),
                "cases": [
                    {
                        "values": (one.old, one.new),
                        "configs": [number[path] for path in one.configs],
                    }
                    for one in group
                ],
            }
            for group in outline.changes_by_key(plan)
        ],
        "charts": [
            asdict(chart(one)) | {"configs": [number[path] for path in one.configs]}
            for one in plan.schedules
        ],
    }


def _edited_file(edit: FileEdit, authors: SettingAuthors) -> dict[str, Any]:
    old, new = ((data or b"").decode(edit.encoding, "replace") for data in (edit.old, edit.new))
    steps = [(one.codemods, one.text or "") for one in edit.revisions[:-1]]
    steps.append((edit.revisions[-1].codemods if edit.revisions else edit.codemods, new))
    versions = [Version(names, _lines(edit.path, text)) for names, text in (((), old), *steps)]
    narrow = authors.of(edit.path, old, new) if edit.is_config else None
    parts = blocks(versions[0].lines, versions[-1].lines, Blame(versions, narrow))
    credited = (name for part in parts for name in part.get("codemods", ()))
    return {
        "path": printable(edit.path),
        "action": edit.action,
        "config": edit.is_config,
        "codemods": list(dict.fromkeys((*edit.codemods, *credited))),
        "blocks": parts,
    }


def _quoted_file(path: str, text: str) -> dict[str, Any]:
    same = [{"same": _lines(path, text)}]
    return {
        "path": printable(path),
        "action": "keep",
        "config": False,
        "codemods": [],
        "blocks": same,
    }


def _lines(path: str, text: str) -> list[str]:
    """Of a notebook, those of its code cells."""
    if path.endswith(SUFFIX) and text:
        with suppress(UnreadableFile):
            cells = ((_CELL_TITLE.format(one.number), one.source) for one in code_cells(text))
            return [line for title, source in cells for line in (title, *_lines("", source))]
    return [printable(line.rstrip("\r\n")) for line in split_lines(text)]


def _findings(plan: Plan) -> list[dict[str, Any]]:
    places: dict[Finding, list[dict[str, Any]]] = defaultdict(list)
    for group in outline.finding_groups(plan):
        for one in group.findings:
            in_cell = _IN_CELL.match(one.message) if one.path.endswith(SUFFIX) else None
            cell, line = map(int, in_cell.groups()) if in_cell else (None, one.line)
            places[group.first].append({"path": printable(one.path), "cell": cell, "line": line})
    return [
        {
            "safety": one.safety.value,
            "codemod": one.codemod,
            "message": printable(one.message),
            "fix": printable(one.fix),
            "places": where,
        }
        for one, where in places.items()
    ]
