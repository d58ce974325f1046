"""Put back what an applied, or interrupted, plan changed."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from migrate.errors import MigrateError, UsageError
from migrate.store.journal import Journal, journals, locked
from migrate.store.owners import move_over
from migrate.workspace import digest


def undo_last(root: Path) -> Journal:
    with locked(root):
        applied = journals(root)
        if not applied:
            raise UsageError(f"there is nothing to undo in {root}")
        _restore(applied[-1])
        return applied[-1]


def recover(root: Path) -> bool:
    """Roll back a run that was interrupted; say whether there was one."""
    with locked(root):
        interrupted = [journal for journal in journals(root) if not journal.complete]
        for journal in interrupted:
            _restore(journal)
        return bool(interrupted)


def refuse_if_interrupted(root: Path) -> None:
    if any(not journal.complete for journal in journals(root)):
        raise MigrateError(
            f"an earlier run was interrupted while writing to {root}; "
            "`migrate undo` puts its files back"
        )


def _restore(journal: Journal) -> None:
    edited, damaged = [], []
    for index, entry in enumerate(journal.entries):
        now = current_hash(journal.root / entry.path)
        if now not in (entry.old_hash, entry.new_hash):
            edited.append(entry.path)
        elif entry.old_hash not in (None, now, current_hash(journal.old_content(index))):
            damaged.append(entry.path)
    if edited:
        raise MigrateError(
            f"nothing was undone: {name_some(edited)} changed after the migration; "
            "put those edits aside and run again"
        )
    if damaged:
        raise MigrateError(f"nothing was undone: the saved copy of {name_some(damaged)} is damaged")
    try:
        if journal.complete:
            journal.save(complete=False)
        roll_back(journal)
    except OSError as error:
        raise MigrateError(f"the undo stopped ({error}); mend that and run it again") from None


def roll_back(journal: Journal) -> None:
    """Needs no new disk space, so that it works on a full disk, and can be repeated."""
    for index, entry in enumerate(journal.entries):
        location = journal.root / entry.path
        if current_hash(location) != entry.new_hash:
            continue
        if entry.old_hash is None:
            location.unlink()
        else:
            location.parent.mkdir(parents=True, exist_ok=True)
            move_over(journal.old_content(index), location)
    for folder in reversed(journal.new_folders):
        shutil.rmtree(journal.root / folder / "__pycache__", ignore_errors=True)
        with suppress(OSError):  # the user has put files of their own there
            (journal.root / folder).rmdir()
    journal.discard()


def current_hash(path: Path) -> str | None:
    """None if nothing is there; a link or anything unreadable matches no content."""
    if not os.path.lexists(path):
        return None
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            return digest(path.read_bytes())
    return "unreadable"


def name_some(paths: list[str], most: int = 5) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more
