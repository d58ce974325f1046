"""Write a plan into its project: all of it, or nothing."""

import os
import stat
from pathlib import Path, PurePosixPath

from migrate.errors import MigrateError
from migrate.plan import FileEdit, Plan
from migrate.store.journal import Entry, Journal, locked, write_durably
from migrate.store.owners import give_owner, hand_over, move_over
from migrate.store.undo import current_hash, name_some, refuse_if_interrupted, roll_back
from migrate.workspace import digest


def apply_plan(plan: Plan) -> None:
    root = plan.project.root
    if not plan.edits:
        return
    with locked(root):
        refuse_if_interrupted(root)
        _refuse_if_changed(plan)
        _refuse_if_read_only(plan)
        entries = [_entry(root, edit) for edit in plan.edits]
        journal = Journal.start(root, entries, _new_folders(plan))
        try:
            _stage(plan, journal)
            _move_into_place(plan, journal)
        except BaseException as error:
            roll_back(journal)
            if isinstance(error, OSError):
                raise MigrateError(f"nothing was changed: {error}") from None
            raise


def _refuse_if_changed(plan: Plan) -> None:
    expected = {edit.path: None for edit in plan.edits if edit.old is None} | plan.read_hashes
    root = plan.project.root
    if changed := [path for path, was in expected.items() if current_hash(root / path) != was]:
        raise MigrateError(
            f"nothing was changed: {name_some(changed)} changed since the plan was made; run again"
        )


def _refuse_if_read_only(plan: Plan) -> None:
    existing = (edit.path for edit in plan.edits if edit.old is not None)
    if protected := [path for path in existing if not os.access(plan.project.root / path, os.W_OK)]:
        raise MigrateError(f"nothing was changed: no permission to write {name_some(protected)}")


def _entry(root: Path, edit: FileEdit) -> Entry:
    old_hash, new_hash = (None if data is None else digest(data) for data in (edit.old, edit.new))
    mode = None if edit.old is None else stat.S_IMODE((root / edit.path).stat().st_mode)
    return Entry(edit.path, old_hash, new_hash, mode)


def _new_folders(plan: Plan) -> list[str]:
    folders = {str(folder) for edit in plan.edits for folder in PurePosixPath(edit.path).parents}
    return sorted(folder for folder in folders if not (plan.project.root / folder).exists())


def _stage(plan: Plan, journal: Journal) -> None:
    """Everything that needs disk space happens here, before the project is touched."""
    journal.prepare()
    for index, (edit, entry) in enumerate(zip(plan.edits, journal.entries, strict=True)):
        if edit.old is not None:
            write_durably(journal.old_content(index), edit.old, entry.mode)
            give_owner(journal.old_content(index), journal.root / edit.path)
        if edit.new is not None:
            write_durably(journal.new_content(index), edit.new, entry.mode)
    journal.save(complete=False)


def _move_into_place(plan: Plan, journal: Journal) -> None:
    for folder in map(journal.root.joinpath, journal.new_folders):
        folder.mkdir()
        hand_over(folder, folder.parent)
    for index, edit in enumerate(plan.edits):
        target = journal.root / edit.path
        if edit.new is None:
            target.unlink()
            continue
        if edit.old is None:
            hand_over(journal.new_content(index), target.parent)
        move_over(journal.new_content(index), target)
    journal.save(complete=True)
