"""Continuing after a run with `--only` or `--skip`.

A codemod that runs late may find its input rewritten by those that should have followed it. So
the partial run is taken back in memory, and its codemods run again together with the new ones.
"""

from migrate.context import ENGINE, Context
from migrate.plan import Safety
from migrate.source.text import StoredText
from migrate.state import STATE_FILE, PartialRun, read_state
from migrate.store.journal import Journal, journals
from migrate.store.undo import current_hash
from migrate.workspace import Workspace


def take_back(workspace: Workspace, scope: str, target: int) -> PartialRun | None:
    """The partial run that was taken back; None if there is none, or if it cannot be."""
    state = read_state(workspace)
    last = state.partial if state else None
    if not last or last.scope != scope or last.target > target:
        return None
    earlier, applied = workspace.snapshot(), journals(workspace.root)
    while state and state.partial and state.partial.scope == scope:
        if not applied or not _take_back(applied.pop(), earlier):
            return None
        state = read_state(earlier)
    for path in earlier.changed():
        workspace.write(path, earlier.text(path), ENGINE)
    return last


def _take_back(journal: Journal, workspace: Workspace) -> bool:
    for index, entry in enumerate(journal.entries):
        saved = journal.old_content(index)
        if workspace.hash(entry.path) != entry.new_hash or current_hash(saved) != entry.old_hash:
            return False
        old = StoredText.decode(entry.path, saved.read_bytes()).text if entry.old_hash else None
        workspace.write(entry.path, old, ENGINE)
    return True


def report_late_codemods(context: Context, earlier: PartialRun, ran: set[str]) -> None:
    """For a partial run that could not be taken back."""
    if late := sorted(ran.difference(earlier.codemods)):
        named = ", ".join(late[:5]) + (f" and {len(late) - 5} more" if late[5:] else "")
        message = (
            f"an earlier run left out {named}. It cannot be redone, because its files were edited, "
            "its undo data is not here, or it had another PATH or a later target. So these ran on "
            "half-migrated files, and may have missed something"
        )
        fix = "run `migrate verify`; or restore the files from before that run, and upgrade once"
        context.report(Safety.REVIEW, STATE_FILE, 1, message, fix)
