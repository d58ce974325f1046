"""A plan as text: one screen that sums it up, and the sections behind it."""

from collections.abc import Callable
from itertools import groupby

from rich.console import Console
from rich.text import Text

from migrate.plan import ConfigChange, Plan, Safety
from migrate.report import outline, summary
from migrate.report.outline import printable
from migrate.report.patch import diff_lines

MOST_PLACES = 6
MOST_CHANGES_A_CODEMOD = 25
MOST_ENTRIES = 10
MOST_VALUE_CHARACTERS = 160
_SAFETY_STYLES = {"manual": "bold red", "review": "bold yellow", "safe": "green"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SIGNS = {"added": "+", "removed": "-", "changed": "~", "moved": ">"}
_Part = str | tuple[str, str]


class Page:
    def __init__(self) -> None:
        self.lines: list[Text] = []

    def line(self, *parts: _Part) -> None:
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        self.lines.append(Text.assemble(*((printable(text), style) for text, style in styled)))

    def heading(self, title: str, note: str = "") -> None:
        if self.lines:
            self.line()
        self.line((title, "bold underline"), (f"  {note}" if note else "", "dim"))

    def print(self, console: Console) -> None:
        # Lines are left for the terminal to wrap, so that paths and commands can be copied whole.
        if console.is_terminal:
            for line in self.lines:
                console.print(line, soft_wrap=True)
        else:
            console.file.writelines(f"{line.plain}\n" for line in self.lines)


Section = Callable[[Plan, Page], None]


def print_report(plan: Plan, console: Console) -> None:
    print_sections(plan, console, *EVERYTHING)


def print_findings(plan: Plan, console: Console) -> None:
    print_sections(plan, console, findings, advice)


def print_sections(plan: Plan, console: Console, *sections: Section) -> None:
    page = Page()
    for section in sections:
        section(plan, page)
    page.print(console)


def print_first_screen(plan: Plan, console: Console, lines_below: int) -> None:
    """The summary, with as much of its lists as the terminal has room for."""
    for most in range(MOST_ENTRIES, -1, -1):
        page = Page()
        _summary(plan, page, most, console.width)
        if most < 4:
            page.lines = [line for line in page.lines if line.plain]
        height = sum(max(-(-line.cell_len // console.width), 1) for line in page.lines)
        if height + lines_below <= console.height:
            break
    page.print(console)


def _summary(plan: Plan, page: Page, most: int = MOST_ENTRIES, width: int | None = None) -> None:
    page.heading("Summary")
    for label, value in outline.summary_rows(plan):
        if not width or label not in ("Evidence", "Findings"):
            page.line((f"  {label:<12}", "bold"), value)
        if width and label == "Not entered":
            page.lines[-1].truncate(width, overflow="ellipsis")
    if plan.edits:
        changes = summary.behaviour_changes(plan)
        page.heading("Changes in behaviour", "" if changes else "none known")
        _entries(changes, page, most, width)
    page.heading("Needs a person", outline.open_counts(plan))
    _entries(summary.open_findings(plan), page, most, width)
    if commands := summary.next_commands(plan):
        when = "in this order" if plan.flags is not None else "once it is applied"
        notes = outline.plural(len(plan.advice), "note")
        page.heading(
            "Commands", f"{when}; see also {notes} under next steps" if plan.advice else when
        )
        for command in commands:
            page.line((f"  {command}", "bold"))


def _entries(entries: list[summary.Entry], page: Page, most: int, width: int | None) -> None:
    shown = entries if len(entries) <= most + 1 else entries[:most]
    for entry in shown:
        label = f"  {entry.label:<8}", _SAFETY_STYLES.get(entry.label, "bold")
        page.line(label, entry.text)
        line, extent = page.lines[-1], Text(f"  ({printable(entry.extent)})", "dim")
        if width and line.cell_len + extent.cell_len > width:
            # A long path must not push out what is said about it.
            extent = Text(f"  ({printable(entry.extent.rpartition('/')[2])})", "dim")
            extent.truncate(width // 3, overflow="ellipsis")
            line.truncate(width - extent.cell_len, overflow="ellipsis")
        line.append(extent)
    if rest := len(entries) - len(shown):
        page.line((f"  and {rest} more" if shown else f"  {rest} in all", "dim"))


def config_changes(plan: Plan, page: Page) -> None:
    for behaviour, changes in groupby(outline.merged_changes(plan), lambda c: c.behaviour):
        page.heading(f"Config changes of {'behaviour' if behaviour else 'spelling'}")
        for codemod, group in groupby(changes, lambda change: change.codemod):
            page.line(
                (f"  {codemod}", "bold magenta"), f"  {outline.reason(plan, codemod).summary}"
            )
            listed = list(group)
            shown = listed if behaviour else listed[:MOST_CHANGES_A_CODEMOD]
            for change in shown:
                _config_change(change, page)
            if rest := len(listed) - len(shown):
                page.line((f"    and {rest} rarer ones, listed by `--format markdown`", "dim"))


def _config_change(change: ConfigChange, page: Page) -> None:
    old, new = (_shortened(value) for value in (change.old, change.new))
    if old == new:
        values = [(old, "")]
    else:
        values = [(old, "red"), (" → " if old and new else "", ""), (new, "green")]
    key = f"    {_SIGNS[change.kind]} {outline.change_key(change)}{': ' if old or new else ''}"
    page.line((key, "bold"), *values, (f"  ({outline.extent(change.configs)})", "dim"))


def _shortened(value: str | None) -> str:
    text = value or ""
    return text if len(text) <= MOST_VALUE_CHARACTERS else f"{text[:MOST_VALUE_CHARACTERS]}…"


def diffs(plan: Plan, page: Page) -> None:
    edits, notes = outline.shown_and_folded(plan)
    if edits or notes:
        page.heading("File changes")
    for name, count in outline.files_by_codemod(plan).items():
        files = f"{outline.plural(count, 'file'):>9}  "
        page.line((f"  {name:<26}", "magenta"), (files, "dim"), outline.reason(plan, name).summary)
    for edit in edits:
        page.line()
        page.line((edit.path, "bold"), (f"  {', '.join(edit.codemods)}", "magenta"))
        for line in diff_lines(edit):
            page.line((line, _DIFF_STYLES.get(line[:1], "")))
    if notes:
        page.line()
    for note in notes:
        page.line(note)


def findings(plan: Plan, page: Page) -> None:
    if plan.findings:
        page.heading("Findings", "lines count in the migrated files")
    for group in outline.finding_groups(plan):
        first = group.first
        safety = f"  {first.safety.value:<7}", _SAFETY_STYLES[first.safety.value]
        page.line(safety, first.message, (f"  [{first.codemod}]", "magenta"))
        most = len(group.places) if first.safety is Safety.MANUAL else MOST_PLACES
        page.line("         at ", (outline.abridged(group.places, most), "cyan"))
        if first.fix:
            page.line("         fix: ", first.fix)


def advice(plan: Plan, page: Page) -> None:
    if plan.advice:
        page.heading("Next steps")
    for one in plan.advice:
        page.line(f"  {one.text}")
        for command in one.commands:
            page.line((f"    {command}", "bold"))


EVERYTHING: tuple[Section, ...] = (_summary, findings, config_changes, diffs, advice)
