"""A verification as a table, and as JSON. Keys are only ever added within a format version."""

from dataclasses import asdict
from itertools import groupby
from typing import Any

from rich.console import Console
from rich.text import Text

from migrate.report.outline import printable
from migrate.verify.checks import Check, Status, Verification

FORMAT = 1
_STYLES = {
    Status.SAME: "green",
    Status.OK: "green",
    Status.DIFFERENT: "bold red",
    Status.FAILED: "bold red",
    Status.NOT_CHECKED: "yellow",
}
_NAME_WIDTH, _STATUS_WIDTH = 20, 13


def as_data(result: Verification) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "root": str(result.root),
        "new": result.new,
        "old": result.old,
        "notes": result.notes,
        "summary": {status.value: result.count(status) for status in Status},
        "checks": [
            {"config": check.config, "check": check.name}
            | asdict(check.verdict)
            | {"status": check.verdict.status.value}
            for check in result.checks
        ],
    }


def print_table(result: Verification, console: Console) -> None:
    lines = [_line(("New  ", "bold"), result.new)]
    lines.append(_line(("Old  ", "bold"), result.old or "none: add --old-python to compare"))
    lines += [_line(("Note ", "bold"), note) for note in result.notes]
    for config, checks in groupby(result.checks, lambda check: check.config):
        lines += [Text(), _line((config or "Project", "bold underline"))]
        lines += [line for check in checks for line in _row(check)]
    counts = [f"{result.count(one)} {one.value}" for one in Status if result.count(one)]
    lines += [Text(), _line((", ".join(counts), "bold"), ". ", _conclusion(result))]
    for line in lines:
        console.print(line, soft_wrap=True)


def _row(check: Check) -> list[Text]:
    verdict = check.verdict
    status = f"{verdict.status.value:<{_STATUS_WIDTH}}", _STYLES[verdict.status]
    lines = [_line(f"  {check.name:<{_NAME_WIDTH - 1}} ", status, verdict.detail)]
    more = [
        (label, value) for label, value in (("old", verdict.old), ("new", verdict.new)) if value
    ]
    more += [
        ("see", f"{one.place}  {one.what}" if one.place else one.what) for one in verdict.leads
    ]
    indent = " " * (2 + _NAME_WIDTH + _STATUS_WIDTH)
    return lines + [_line((f"{indent}{label}  ", "dim"), value) for label, value in more]


def _conclusion(result: Verification) -> str:
    if result.count(Status.DIFFERENT):
        return "The migrated project does not behave as the old one did."
    if result.count(Status.FAILED):
        return "The migrated project does not run as it should."
    if not result.compared:
        return "Nothing was compared with the old project."
    if result.count(Status.NOT_CHECKED):
        return "No difference was found in what could be checked."
    return "No difference was found."


def _line(*parts: str | tuple[str, str]) -> Text:
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    line = Text.assemble(*((printable(text), style) for text, style in styled))
    line.rstrip()
    return line
