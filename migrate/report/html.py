"""The review page and the batch index: single files that open offline."""

import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from migrate.plan import FileEdit, Plan, Safety
from migrate.report import outline
from migrate.report.curves import chart
from migrate.report.patch import diff_lines
from migrate.scan.recogniser import toolbox_part

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_Line = tuple[int, str]


@dataclass(frozen=True)
class Row:
    """One row of a side-by-side diff. With neither side it marks skipped lines."""

    old: _Line | None = None
    new: _Line | None = None
    changed: bool = False
    title: str = ""
    """Of the gap that opens a hunk: a notebook's cell."""


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("migrate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(values)
    path.write_bytes(page.encode(errors="backslashreplace"))


def write_review_page(plan: Plan, path: Path) -> None:
    groups = outline.finding_groups(plan)
    used = {*outline.files_by_codemod(plan), *(finding.codemod for finding in plan.findings)}
    write_page(
        path,
        "review.html",
        plan=plan,
        outline=outline,
        name=plan.project.root.name,
        codemods=sorted(used | {change.codemod for change in plan.config_changes}),
        open_groups=[group for group in groups if group.first.safety is not Safety.SAFE],
        safe_groups=[group for group in groups if group.first.safety is Safety.SAFE],
        charts=[chart(change) for change in plan.schedules],
        steps_an_epoch=toolbox_part("learning_rates").STEPS_AN_EPOCH,
        safeties=_safeties(plan),
        edits=sorted(plan.edits, key=lambda edit: (edit.action != "modify", edit.is_config)),
        side_by_side=side_by_side,
    )


def _safeties(plan: Plan) -> dict[str, str]:
    """For each file, the safety of its findings; a file without any is safe."""
    found: dict[str, set[str]] = {}
    for finding in plan.findings:
        found.setdefault(finding.path, set()).add(finding.safety.value)
    return {path: " ".join(sorted(values)) for path, values in found.items()}


def side_by_side(edit: FileEdit) -> list[Row]:
    rows: list[Row] = []
    removed: list[_Line] = []
    added: list[_Line] = []
    old = new = 0
    for line in [*diff_lines(edit), "@@ -0 +0"]:
        sign, text = line[0], line[1:]
        if sign in " @":
            rows += [Row(left, right, changed=True) for left, right in zip_longest(removed, added)]
            removed, added = [], []
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            rows.append(Row(title=line.rpartition("@@")[2].strip()))
        elif sign == "-":
            removed.append((old, text))
        elif sign == "+":
            added.append((new, text))
        else:
            rows.append(Row((old, text), (new, text)))
        old, new = old + (sign in " -"), new + (sign in " +")
    return rows[0 if rows[0].title else 1 : -1]
