"""The project as it was before the migration, from the undo data or from git."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import MigrateError, UsageError
from migrate.state import STATE_FILE, State
from migrate.store.journal import journals
from migrate.store.undo import refuse_if_interrupted
from migrate.versions import series
from migrate.workspace import digest
from migrate.workspace.files import repository_of

Changes = dict[str, bytes | None]
"""Files that differ from today's, with their content then; None for one that did not exist."""


@dataclass(frozen=True)
class Past:
    source: str
    changes: Changes


def find_past(root: Path, state: State | None, revision: str | None) -> Past:
    if not revision and journals(root):
        return Past("the undo data", _from_undo_data(root, state))
    revision = revision or _revision_before_migration(root, state)
    return Past(f"git revision {revision}", _from_git(root, revision))


def _from_undo_data(root: Path, state: State | None) -> Changes:
    refuse_if_interrupted(root)
    changes: Changes = {}
    for journal in reversed(journals(root)):
        for index, entry in enumerate(journal.entries):
            saved = journal.old_content(index)
            content = saved.read_bytes() if entry.old_hash and saved.is_file() else None
            if entry.old_hash != (None if content is None else digest(content)):
                raise MigrateError(
                    f"the undo data's copy of {entry.path} is damaged; name a git revision "
                    "from before the migration with --old-rev"
                )
            changes[entry.path] = content
        # A 1.x project may have lived on 2 for a while; that is the form to compare with.
        then = changes.get(STATE_FILE)
        if state and then and series(state.origin) < json.loads(then)["reached"] < state.reached:
            break
    return changes


def _revision_before_migration(root: Path, state: State | None) -> str:
    try:
        if state:
            added = _git(root, "log", "--diff-filter=A", "--format=%h", "--", STATE_FILE).split()
            revision = f"{added[-1].decode()}^" if added else "HEAD"
            return _git(root, "rev-parse", "--verify", "--short", revision).decode().strip()
    except UsageError:
        pass
    raise UsageError(
        f"{root} has neither undo data nor a commit from before its migration; "
        "name the old project's git revision with --old-rev"
    )


def _from_git(root: Path, revision: str) -> Changes:
    named = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    commit = _git(root, *named).decode().strip()
    top = os.path.relpath(repository_of(root) or root, root)
    then = set(_paths(root, "ls-tree", "-r", "--name-only", commit, top))
    # Plumbing commands, because `git diff` would rewrite the index.
    listed = _paths(root, "diff-index", "--name-only", "--ignore-submodules", commit)
    changed = [os.path.relpath(root / top / path, root) for path in listed]
    # Outside the project, only the modules that it imports are migrated.
    changed = [path for path in changed if path.endswith(".py") or not path.startswith("../")]
    added = _paths(root, "ls-files", "--others", "--exclude-standard")
    return {
        path: _git(root, "cat-file", "blob", f"{commit}:./{path}") if path in then else None
        for path in [*changed, *added]
        if (path in then or path.endswith(".py") or path == STATE_FILE)
        and not (root / path).is_symlink()
    }


def _paths(root: Path, command: str, *arguments: str) -> list[str]:
    listed = _git(root, command, "-z", *arguments).split(b"\0")
    return [os.fsdecode(path) for path in listed if path]


def _git(root: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", str(root), *arguments], capture_output=True)
    except OSError as error:
        raise UsageError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise UsageError(f"cannot read the old project from git ({' '.join(arguments)}): {said}")
    return done.stdout
