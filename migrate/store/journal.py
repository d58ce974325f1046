"""The undo data of one applied plan, kept under `.migrate/`.

A run's folder holds `manifest.json`, the old contents in `old/`, and, until they are moved into
place, the new ones in `new/`. The manifest is written before the project is touched, so a run that
is killed at any point can be rolled back.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from migrate.errors import MigrateError
from migrate.store.owners import hand_over
from migrate.workspace.files import repository_of

FOLDER = ".migrate"
FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """Hashes are None where the file does not exist."""

    path: str
    old_hash: str | None
    new_hash: str | None
    mode: int | None


@dataclass
class Journal:
    root: Path
    folder: Path
    entries: list[Entry]
    new_folders: list[str]
    complete: bool = False
    """False from the first change to the project until the last, on the way back too."""

    @classmethod
    def start(cls, root: Path, entries: list[Entry], new_folders: list[str]) -> Journal:
        earlier = journals(root)
        number = int(earlier[-1].folder.name) + 1 if earlier else 1
        return cls(root, root / FOLDER / "undo" / f"{number:04d}", entries, new_folders)

    def prepare(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)  # of a run killed before its manifest
        for name in ("old", "new"):
            (self.folder / name).mkdir(parents=True)
        write_durably(self.root / FOLDER / ".gitignore", b"*\n")
        for path in (self.root / FOLDER, self.folder.parent, self.folder):
            for one in (path, *path.iterdir()):
                hand_over(one, self.root)

    def old_content(self, index: int) -> Path:
        return self.folder / "old" / str(index)

    def new_content(self, index: int) -> Path:
        return self.folder / "new" / str(index)

    def save(self, complete: bool) -> None:
        content = {
            "format": FORMAT,
            "complete": complete,
            "files": [asdict(entry) for entry in self.entries],
            "new_folders": self.new_folders,
        }
        write_durably(self.folder / "manifest.tmp", json.dumps(content, indent=1).encode())
        hand_over(self.folder / "manifest.tmp", self.root)
        (self.folder / "manifest.tmp").replace(self.folder / "manifest.json")
        self.complete = complete

    def discard(self) -> None:
        if not self.folder.is_dir():
            return
        (self.folder / "manifest.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        if not journals(self.root):
            shutil.rmtree(self.folder.parent, ignore_errors=True)
            with suppress(OSError):  # whatever else is kept there stays
                (self.root / FOLDER / ".gitignore").unlink(missing_ok=True)
                (self.root / FOLDER).rmdir()


def journals(root: Path) -> list[Journal]:
    """The runs that can be undone, oldest first."""
    if (root / FOLDER).is_symlink():
        raise MigrateError(f"{root / FOLDER} is a link; undo data must lie inside the project")
    manifests = (root / FOLDER / "undo").glob("[0-9][0-9][0-9][0-9]/manifest.json")
    return [_read(root, manifest) for manifest in sorted(manifests)]


def _read(root: Path, manifest: Path) -> Journal:
    try:
        content = json.loads(manifest.read_bytes())
        if content["format"] > FORMAT:
            raise MigrateError(f"{manifest} was written by a newer mmdet-migrate; upgrade the tool")
        entries = [Entry(**entry) for entry in content["files"]]
        for path in (*(entry.path for entry in entries), *content["new_folders"]):
            # Modules that the project imports may lie elsewhere in its repository.
            top = (path.endswith(".py") and repository_of(root)) or root
            if not (root / path).parent.resolve().is_relative_to(top) or path.endswith(".."):
                raise ValueError(f"{path} lies outside the project")
        return Journal(root, manifest.parent, entries, content["new_folders"], content["complete"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise MigrateError(f"the undo data in {manifest} is damaged ({error!r})") from None


def write_durably(path: Path, data: bytes, mode: int | None = None) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if mode is not None:
        path.chmod(mode)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """The lock is on the folder itself, so it leaves no file and dies with its process."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MigrateError(f"another migrate run is writing to {root}; wait for it") from None
        yield
    finally:
        os.close(descriptor)
