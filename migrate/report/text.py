"""A plan for a terminal."""

from collections.abc import Callable
from itertools import groupby

from rich.console import Console
from rich.text import Text

from migrate.plan import ConfigChange, Plan, Safety
from migrate.report import outline
from migrate.report.outline import printable
from migrate.report.patch import diff_lines

MOST_PLACES = 6
MOST_CHANGES_A_CODEMOD = 25
MOST_VALUE_CHARACTERS = 160
_SAFETY_STYLES = {Safety.MANUAL: "bold red", Safety.REVIEW: "bold yellow", Safety.SAFE: "green"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SIGNS = {"added": "+", "removed": "-", "changed": "~", "moved": ">"}


class _Page:
    def __init__(self) -> None:
        self.lines: list[Text] = []

    def line(self, *parts: str | tuple[str, str]) -> None:
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        self.lines.append(Text.assemble(*((printable(text), style) for text, style in styled)))

    def heading(self, title: str, note: str = "") -> None:
        self.line()
        self.line((title, "bold underline"), (f"  {note}" if note else "", "dim"))


def print_report(plan: Plan, console: Console) -> None:
    _print(plan, console, _summary, _config_changes, _diffs, _findings, _advice)


def print_findings(plan: Plan, console: Console) -> None:
    _print(plan, console, _findings, _advice)


def _print(plan: Plan, console: Console, *sections: Callable[[Plan, _Page], None]) -> None:
    page = _Page()
    for section in sections:
        section(plan, page)
    # Lines are left for the terminal to wrap, so that paths and commands can be copied whole.
    if console.is_terminal:
        for line in page.lines:
            console.print(line, soft_wrap=True)
    else:
        console.file.writelines(f"{line.plain}\n" for line in page.lines)


def _summary(plan: Plan, page: _Page) -> None:
    page.line(("Summary", "bold underline"))
    for label, value in outline.summary_rows(plan):
        page.line((f"  {label:<12}", "bold"), value)
    for index, (name, count) in enumerate(outline.files_by_codemod(plan).items()):
        label = "" if index else "Codemods"
        page.line((f"  {label:<12}", "bold"), f"{name:<28}", (outline.plural(count, "file"), "dim"))


def _config_changes(plan: Plan, page: _Page) -> None:
    for behaviour, changes in groupby(outline.merged_changes(plan), lambda c: c.behaviour):
        page.heading(f"Config changes of {'behaviour' if behaviour else 'spelling'}")
        for codemod, group in groupby(changes, lambda change: change.codemod):
            page.line((f"  {codemod}", "bold magenta"))
            listed = list(group)
            shown = listed if behaviour else listed[:MOST_CHANGES_A_CODEMOD]
            for change in shown:
                _config_change(change, page)
            if rest := len(listed) - len(shown):
                page.line((f"    and {rest} rarer ones, listed by `--format markdown`", "dim"))


def _config_change(change: ConfigChange, page: _Page) -> None:
    old, new = (_shortened(value) for value in (change.old, change.new))
    if old == new:
        values = [(old, "")]
    else:
        values = [(old, "red"), (" → " if old and new else "", ""), (new, "green")]
    key = f"    {_SIGNS[change.kind]} {outline.change_key(change)}{': ' if old or new else ''}"
    page.line((key, "bold"), *values, (f"  ({outline.change_extent(change)})", "dim"))


def _shortened(value: str | None) -> str:
    text = value or ""
    return text if len(text) <= MOST_VALUE_CHARACTERS else f"{text[:MOST_VALUE_CHARACTERS]}…"


def _diffs(plan: Plan, page: _Page) -> None:
    edits, notes = outline.shown_and_folded(plan)
    if edits or notes:
        page.heading("File changes")
    for edit in edits:
        page.line((edit.path, "bold"), (f"  {', '.join(edit.codemods)}", "magenta"))
        for line in diff_lines(edit):
            page.line((line, _DIFF_STYLES.get(line[:1], "")))
        page.line()
    for note in notes:
        page.line(note)


def _findings(plan: Plan, page: _Page) -> None:
    if plan.findings:
        page.heading("Findings", "lines count in the migrated files")
    for group in outline.finding_groups(plan):
        first = group.first
        safety = f"  {first.safety.value:<7}", _SAFETY_STYLES[first.safety]
        page.line(safety, first.message, (f"  [{first.codemod}]", "magenta"))
        most = len(group.places) if first.safety is Safety.MANUAL else MOST_PLACES
        page.line("         at ", (outline.abridged(group.places, most), "cyan"))
        if first.fix:
            page.line("         fix: ", first.fix)


def _advice(plan: Plan, page: _Page) -> None:
    if plan.advice:
        page.heading("Next steps")
    for advice in plan.advice:
        page.line(f"  {advice.text}")
        for command in advice.commands:
            page.line((f"    {command}", "bold"))
