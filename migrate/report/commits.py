"""A plan as a series of commits: one for each step of the run that changed something."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from migrate.context import ENGINE
from migrate.plan import FileEdit, Plan, Revision, Safety
from migrate.report import outline
from migrate.report.outline import printable
from migrate.source.text import StoredText
from migrate.state import STATE_FILE
from migrate.store.branch import Commit

WIDTH = 72
MOST_FINDINGS = 10


def plan_as_commits(plan: Plan) -> list[Commit]:
    # The state file is first: `migrate verify` finds the old project just before it.
    state = {edit.path: edit.new for edit in plan.edits if edit.path == STATE_FILE}
    steps: dict[int, list[tuple[FileEdit, Revision, bytes | None]]] = defaultdict(list)
    for edit in plan.edits:
        for revision, data in () if edit.path in state else _contents(edit):
            steps[revision.step].append((edit, revision, data))
    commits = [Commit(_opening(plan), state)]
    for _, changes in sorted(steps.items()):
        authors = {name for _, revision, _ in changes for name in revision.codemods}
        message = _message(plan, authors, [edit for edit, _, _ in changes])
        commits.append(Commit(message, {edit.path: data for edit, _, data in changes}))
    return commits


def _contents(edit: FileEdit) -> Iterator[tuple[Revision, bytes | None]]:
    *earlier, last = edit.revisions or (Revision(0, edit.codemods, None),)
    for revision in earlier:
        form = StoredText.decode(edit.path, edit.old or b"")
        yield revision, None if revision.text is None else form.encode(revision.text)
    yield last, edit.new


def _opening(plan: Plan) -> str:
    rows = dict(outline.summary_rows(plan))
    paragraphs = (
        f"{rows['Migration']}. {plan.outcome}",
        f"{STATE_FILE} tells later runs of `migrate` how far the project has come. The commits "
        "that follow make the changes, and the project runs again after the last of them.",
    )
    return "\n\n".join([f"Begin the migration to {plan.target}.x", *map(_fill, paragraphs)]) + "\n"


def _message(plan: Plan, authors: set[str], edits: list[FileEdit]) -> str:
    names = [name for name in plan.reasons if name in authors]
    names += sorted(authors.difference(names, [ENGINE]))
    if not names:
        why = "Its codemods run again with the remaining ones, in their proper order."
        return f"Take back the partial migration\n\n{why}\n"
    reasons = [outline.reason(plan, name) for name in names]
    if len(names) == 1:
        subject, body = reasons[0].summary or f"Run {names[0]}", [_fill(reasons[0].why)]
    else:
        kind = "configs" if any(edit.is_config for edit in edits) else "files"
        subject = f"Rewrite the {kind} for {reasons[-1].hop or plan.target}.x"
        body = [
            _fill(f"{name}: {reason.summary} {reason.why}")
            for name, reason in zip(names, reasons, strict=True)
        ]
    doubts = [
        _fill(f"- {one.safety.value}: {one.message} ({outline.abridged(group.places, 3)})", "  ")
        for group in outline.finding_groups(plan)
        if (one := group.first).codemod in names and one.safety is not Safety.SAFE
    ]
    if doubts:
        more = [f"- and {len(doubts) - MOST_FINDINGS} more"] * (len(doubts) > MOST_FINDINGS)
        body.append("\n".join(["Needs a person:", *doubts[:MOST_FINDINGS], *more]))
    trailers = "\n".join(f"Codemod: {printable(name)}" for name in names)
    return "\n\n".join(filter(None, [printable(subject).removesuffix("."), *body, trailers])) + "\n"


def _fill(text: str, indent: str = "") -> str:
    """An indented text is the user's in part, so none of it may start a paragraph."""
    paragraphs = [text] if indent else [one.replace("\n", " ") for one in text.split("\n\n")]
    wrapper = textwrap.TextWrapper(
        WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n\n".join(wrapper.fill(printable(one)) for one in paragraphs)
