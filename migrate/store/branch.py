"""Committing a migration on a new git branch.

The commits are built beside the project, with an index of their own. So the files are written once,
by `apply_plan`, and whatever else the user has changed or staged stays as it is.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from migrate.errors import MigrateError, UsageError
from migrate.store.git import git, git_paths
from migrate.store.undo import name_some

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_STAGE = ("update-index", "--add", "--remove", "--stdin")


@dataclass(frozen=True)
class Commit:
    message: str
    files: dict[str, bytes | None]
    """By path from the project's root; None deletes."""


def check_name(name: str) -> None:
    # `--branch` would expand a name such as @{-1}.
    is_valid = git(
        Path("/"), "check-ref-format", "--normalize", f"refs/heads/{name}", may_say_no=True
    )
    if is_valid != f"refs/heads/{name}" or name.startswith("-") or name in ("HEAD", "@"):
        raise UsageError(f"'{name}' is not a valid branch name")


class Branch:
    def __init__(self, root: Path, name: str) -> None:
        self.root, self.name = root, name
        self.top = Path(git(root, "rev-parse", "--show-toplevel"))
        self._git_folder = Path(git(root, "rev-parse", "--absolute-git-dir"))

    def check(self, paths: Sequence[str] = ()) -> None:
        """Refuse unless the branch can be made, and `paths` hold no uncommitted work."""
        if not git(self.top, "rev-parse", "--verify", "--quiet", "HEAD", may_say_no=True):
            raise MigrateError("the repository has no commit yet; commit the project first")
        if any((self._git_folder / name).exists() for name in _UNFINISHED):
            raise MigrateError("a merge or rebase is under way; finish it first")
        for name in git(self.top, "branch", "--format=%(refname:lstrip=2)").split("\n"):
            if f"{name}/".startswith(f"{self.name}/") or self.name.startswith(f"{name}/"):
                raise MigrateError(f"there is a branch named {name}; choose another with --branch")
        try:
            git(self.top, "var", "GIT_AUTHOR_IDENT")
            git(self.top, "var", "GIT_COMMITTER_IDENT")
        except MigrateError:
            raise MigrateError("git does not know you; set its user.name and user.email") from None
        if paths and (uncommitted := self._uncommitted(paths)):
            raise MigrateError(
                f"the migration would edit uncommitted work in {name_some(uncommitted)}; "
                "commit or stash it first"
            )

    def ignored(self, paths: Iterable[str], work_tree: Path | None = None) -> list[str]:
        """Those that git does not track, and ignores by the rules in `work_tree`."""
        tracked = git_paths(self.top, "ls-tree", "-r", "--name-only", "HEAD")
        # The dot keeps a leading colon from being read as a pattern.
        new = {f"./{name}": path for path in paths if (name := self._name(path)) not in tracked}
        folder = work_tree or self.top
        ask = ("check-ignore", "--no-index", "--stdin")
        return sorted(new[name] for name in git_paths(folder, *ask, paths=new, **self._in(folder)))

    def write_commits(self, commits: Sequence[Commit]) -> str:
        """Store them on top of HEAD, where no branch shows them yet, and return the last."""
        tip, tree = git(self.top, "rev-parse", "HEAD", "HEAD^{tree}").split()
        signs = git(self.top, "config", "--type=bool", "commit.gpgSign", may_say_no=True) == "true"
        final = {path: data for commit in commits for path, data in commit.files.items()}
        with self._scratch() as (folder, index):
            self._put_ignore_rules(folder, final)
            ignored = set(self.ignored(final, folder))
            for commit in commits:
                files = {path: data for path, data in commit.files.items() if path not in ignored}
                for path, data in files.items():
                    self._put(folder, self._name(path), data)
                # From files, so that git treats line endings and filters as `git add` would.
                names = map(self._name, files)
                git_paths(folder, *_STAGE, paths=names, GIT_INDEX_FILE=index, **self._in(folder))
                before, tree = tree, git(self.top, "write-tree", GIT_INDEX_FILE=index)
                if tree != before:
                    options = ("-p", tip, *["-S"] * signs)
                    message = commit.message.encode(errors="backslashreplace")
                    tip = git(self.top, "commit-tree", tree, *options, given=message)
        return tip

    def switch(self, tip: str, paths: Sequence[str]) -> None:
        """Once the files are written, make `tip` the branch and be on it. Can be repeated."""
        head = git(self.top, "rev-parse", "HEAD")
        if git(self.top, "merge-base", head, tip) != head:
            raise MigrateError("there are new commits since the migration was planned")
        ref = f"refs/heads/{self.name}"
        before = git(self.top, "branch", "--show-current") or head
        # A run that was killed here may have made the branch already.
        found = git(self.top, "rev-parse", "--verify", "--quiet", ref, may_say_no=True)
        if found not in ("", head) and git(self.top, "diff-tree", found, tip):
            raise MigrateError(f"there is a branch named {self.name}")
        git(self.top, "update-ref", "-m", "migrate", ref, tip, found)
        try:
            git_paths(self.top, *_STAGE, paths=self._names_not_ignored(paths))
        except MigrateError:
            git(self.top, "update-ref", *((ref, found) if found else ("-d", ref)), tip)
            raise
        # Worded as git does, so that `git switch -` leads back.
        note = f"checkout: moving from {before} to {self.name}"
        git(self.top, "symbolic-ref", "-m", note, "HEAD", ref)

    def _uncommitted(self, paths: Sequence[str]) -> list[str]:
        compare = ("diff-index", "--cached", "--name-only", "HEAD")
        differing = git_paths(self.top, *compare)
        # In a fresh index, since the user's may be told to overlook a file.
        with self._scratch() as (_, index):
            git_paths(self.top, *_STAGE, paths=self._names_not_ignored(paths), GIT_INDEX_FILE=index)
            differing |= git_paths(self.top, *compare, GIT_INDEX_FILE=index)
        return [path for path in paths if self._name(path) in differing]

    @contextmanager
    def _scratch(self) -> Iterator[tuple[Path, str]]:
        """An empty folder, and an index that holds HEAD."""
        with TemporaryDirectory() as name:
            index, folder = str(Path(name, "index")), Path(name, "files")
            folder.mkdir()
            git(self.top, "read-tree", "HEAD", GIT_INDEX_FILE=index)
            yield folder, index

    def _in(self, work_tree: Path) -> dict[str, Any]:
        return {"GIT_DIR": str(self._git_folder), "GIT_WORK_TREE": str(work_tree)}

    def _name(self, path: str) -> str:
        return os.path.relpath(self.root / path, self.top)

    def _names_not_ignored(self, paths: Sequence[str]) -> Iterable[str]:
        return map(self._name, sorted(set(paths).difference(self.ignored(paths))))

    def _put_ignore_rules(self, folder: Path, files: dict[str, bytes | None]) -> None:
        """As they will be: a migration may turn a generated file into an ordinary one."""
        planned = {self._name(path): data for path, data in files.items()}
        above = {parent for name in planned for parent in Path(name).parents}
        for name in (str(parent / ".gitignore") for parent in above):
            found = (self.top / name).read_bytes() if (self.top / name).is_file() else None
            self._put(folder, name, planned.get(name, found))

    def _put(self, folder: Path, name: str, data: bytes | None) -> None:
        target = folder / name
        target.unlink(missing_ok=True)
        if data is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            if (self.top / name).exists():
                shutil.copymode(self.top / name, target)
