"""A plan for a pull request or a wiki."""

import re
from collections.abc import Iterator

from migrate.plan import Plan
from migrate.report import outline
from migrate.report.outline import printable
from migrate.report.patch import diff_lines


def render_markdown(plan: Plan) -> str:
    sections = (_summary, _config_changes, _diffs, _findings, _advice)
    return "".join(f"{line}\n" for section in sections for line in section(plan))


def _summary(plan: Plan) -> Iterator[str]:
    yield from ("# Migration report", "")
    for label, value in outline.summary_rows(plan):
        yield f"- **{label}:** {_text(value)}"
    if counts := outline.files_by_codemod(plan):
        yield from ("", "| Codemod | Files |", "|---|---:|")
        yield from (f"| {_text(name)} | {count} |" for name, count in counts.items())


def _config_changes(plan: Plan) -> Iterator[str]:
    if plan.config_changes:
        yield from ("", "## Config changes", "")
        yield from ("| Of | Key | Old | New | Codemod | In |", "|---|---|---|---|---|---|")
    for change in outline.ordered_changes(plan):
        kind = "behaviour" if change.behaviour else "spelling"
        key, extent = outline.change_key(change), outline.extent(change.configs)
        cells = (kind, key, change.old or "", change.new or "", change.codemod, extent)
        yield f"| {' | '.join(map(_text, cells))} |"


def _diffs(plan: Plan) -> Iterator[str]:
    edits, notes = outline.shown_and_folded(plan)
    if edits or notes:
        yield from ("", "## File changes")
    for edit in edits:
        yield from ("", f"### {_text(edit.path)}", "", _text(", ".join(edit.codemods)), "")
        yield from _fenced(diff_lines(edit), "diff")
    for note in notes:
        yield from ("", _text(note))


def _findings(plan: Plan) -> Iterator[str]:
    if plan.findings:
        yield from ("", "## Findings", "", "Lines count in the migrated files.", "")
    for group in outline.finding_groups(plan):
        first = group.first
        yield f"- **{first.safety.value}** ({_text(first.codemod)}): {_text(first.message)}"
        yield f"  - At: {_text(', '.join(group.places))}"
        if first.fix:
            yield f"  - Fix: {_text(first.fix)}"


def _advice(plan: Plan) -> Iterator[str]:
    if plan.advice:
        yield from ("", "## Next steps")
    for advice in plan.advice:
        yield from ("", _text(advice.text))
        if advice.commands:
            yield from ("", *_fenced(list(advice.commands), "bash"))


def _text(text: str) -> str:
    """Escape all markup. An underscore inside a word is none, and stays readable."""
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))


def _fenced(lines: list[str], language: str) -> list[str]:
    longest = max(map(len, re.findall("`+", " ".join(lines))), default=0)
    fence = "`" * max(longest + 1, 3)
    return [fence + language, *map(printable, lines), fence]
