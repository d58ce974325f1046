"""A project's files with the planned edits laid over them. Nothing here writes to disk."""

import copy
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import translate
from functools import lru_cache
from glob import has_magic
from operator import methodcaller
from pathlib import Path
from typing import Any

from migrate.errors import UnreadableFile
from migrate.plan import FileEdit, Revision
from migrate.project import is_within
from migrate.source.text import StoredText
from migrate.workspace.files import Listing

MAX_FILE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # their outputs hold images
_NEW_FILE = StoredText(b"", "utf-8", "")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@lru_cache(maxsize=1024)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    if all(one[:1] == "*" and not has_magic(one[1:]) for one in patterns) and patterns:
        return methodcaller("endswith", tuple(one[1:] for one in patterns))
    return re.compile("|".join(map(translate, patterns))).match


class Workspace:
    def __init__(self, root: Path, listing: Listing) -> None:
        self.root = root
        self.not_entered = listing.not_entered
        self.unreadable: dict[str, UnreadableFile] = {}
        self.written: list[str] = []
        """The path of every edit, so that derived facts know what is stale."""
        self.step = 0
        """Edits with the same number make one entry in a file's history."""
        self.derived: dict[tuple[str, ...], Any] = {}
        """What has been worked out from a text, which is in the key; snapshots share it."""
        self._on_disk = set(listing.paths)
        self._paths = dict.fromkeys(listing.paths)
        self._stored: dict[str, StoredText] = {}
        self._earlier: dict[str, str | None] = {}
        self._edited: dict[str, str | None] = {}
        self._history: dict[str, list[Revision]] = {}
        self._holders: dict[str, str] = {}
        self._is_frozen = False

    def snapshot(self, frozen: bool = False) -> "Workspace":
        """The files as a later run would find them if the edits so far were applied."""
        other = copy.copy(self)
        other._earlier, other._edited, other._history = self._earlier | self._edited, {}, {}
        other._on_disk, other._paths = set(self._paths), dict(self._paths)
        other._is_frozen, other.written = frozen, []
        return other

    @property
    def revision(self) -> int:
        return len(self.written)

    @property
    def paths(self) -> list[str]:
        return sorted(self._paths)

    def matching(self, *patterns: str) -> list[str]:
        """Paths that match a shell pattern, in which `*` also crosses folders."""
        return sorted(filter(_matcher(patterns), self._paths))

    def take_in(self, path: str) -> None:
        """Add a file on disk that the listing lacks."""
        self._paths[path] = None
        self._on_disk.add(path)

    def leave_out(self, folder: str, reason: str) -> None:
        self.not_entered[folder] = reason
        self._paths = {path: None for path in self._paths if not is_within(path, folder)}
        self._on_disk = set(self._paths)
        self.unreadable = {p: why for p, why in self.unreadable.items() if p in self._paths}

    def show(self, path: str, text: str, holder: str) -> None:
        """Offer a part of the file `holder` as if it were a file on disk."""
        self._earlier[path], self._paths[path], self._holders[path] = text, None, holder

    def hide(self, path: str) -> tuple[str, ...]:
        """Take back what `show` offered, and say who has edited it."""
        authors = self.authors(path) if self.text(path) != self.original(path) else ()
        for table in (self._earlier, self._edited, self._paths):
            table.pop(path, None)
        return authors

    def holder(self, path: str) -> str:
        return self._holders.get(path, path)

    def exists(self, path: str) -> bool:
        return path in self._paths

    def real_path(self, path: str) -> str:
        """The file's own name, if `path` reaches it through a link that stays in the project."""
        real = None if self.exists(path) else Path(os.path.realpath(self.root / path))
        is_inside = real and real.is_relative_to(self.root)
        return real.relative_to(self.root).as_posix() if real and is_inside else path

    def why_not_entered(self, path: str) -> str | None:
        return next((why for one, why in self.not_entered.items() if is_within(path, one)), None)

    def text(self, path: str) -> str | None:
        """The current text; None if there is no such file or it cannot be read."""
        return self._edited[path] if path in self._edited else self.original(path)

    def text_if_readable(self, path: str) -> str | None:
        """For a file that may well be none of our business, so that failing is no finding."""
        was_known, text = path in self.unreadable, self.text(path)
        if not was_known:
            self.unreadable.pop(path, None)
        return text

    def original(self, path: str) -> str | None:
        if path in self._earlier:
            return self._earlier[path]
        if path not in self._on_disk or path in self.unreadable:
            return None
        if path not in self._stored:
            try:
                self._stored[path] = StoredText.decode(path, self._read_bytes(path))
            except UnreadableFile as error:
                self.unreadable[path] = error
                return None
        return self._stored[path].text

    def first_line(self, path: str) -> str:
        """For telling what a file is, without taking a binary one for unreadable text."""
        try:
            with (self.root / path).open("rb") as file:
                return file.readline(200).decode("ascii", "replace")
        except OSError:
            return (self._earlier.get(path) or "").partition("\n")[0]

    def write(self, path: str, text: str | None, author: str) -> None:
        """Set a file's text; None deletes it."""
        if self._is_frozen:
            raise RuntimeError("the scan cannot be edited")
        if self.text(path) == text:
            return
        if path in self.unreadable:
            raise self.unreadable[path]
        if path not in self._on_disk and path not in self._earlier:
            self._check_new(path)
        if text is None:
            del self._paths[path]
        else:
            self._check_encodable(path, text)
            self._paths[path] = None
        self._edited[path] = text
        history = self._history.setdefault(path, [])
        authors = history.pop().codemods if history and history[-1].step == self.step else ()
        history.append(Revision(self.step, tuple(dict.fromkeys((*authors, author))), text))
        self.written.append(path)

    def revert(self, path: str) -> None:
        self.write(path, self.original(path), "")
        self._history.pop(path, None)

    def changed(self) -> list[str]:
        return sorted(path for path, text in self._edited.items() if text != self.original(path))

    def authors(self, path: str) -> tuple[str, ...]:
        history = self._history.get(path, ())
        return tuple(dict.fromkeys(author for one in history for author in one.codemods))

    def edits(self) -> Iterator[FileEdit]:
        for path in self.changed():
            stored, text = self._stored.get(path), self._edited[path]
            form = stored or _NEW_FILE
            new = None if text is None else form.encode(text)
            old = stored.data if stored else None
            authors, history = self.authors(path), tuple(self._history.get(path, ()))
            yield FileEdit(path, old, new, authors, encoding=form.encoding, revisions=history)

    def hash(self, path: str) -> str | None:
        """Of the file as it would be saved now."""
        self.original(path)  # for the form that it is saved in
        text = self.text(path)
        return None if text is None else digest(self._stored.get(path, _NEW_FILE).encode(text))

    def read_hashes(self) -> dict[str, str]:
        return {path: digest(stored.data) for path, stored in self._stored.items()}

    def _read_bytes(self, path: str) -> bytes:
        limit = MAX_NOTEBOOK_BYTES if path.endswith(".ipynb") else MAX_FILE_BYTES
        try:
            with (self.root / path).open("rb") as file:
                # Asking for the whole limit would allocate it.
                data = file.read(min(limit, os.fstat(file.fileno()).st_size) + 1)
        except OSError as error:
            raise UnreadableFile(error.strerror or str(error)) from None
        if len(data) > limit:
            raise UnreadableFile(f"it is larger than the limit of {limit // 1_000_000} MB")
        return data

    def _check_new(self, path: str) -> None:
        location = self.root / path
        if location.resolve() != location or location.exists():
            raise UnreadableFile(f"{path} is a link, is excluded, or lies outside the project")

    def _check_encodable(self, path: str, text: str) -> None:
        encoding = self._stored.get(path, _NEW_FILE).encoding
        try:
            text.encode(encoding)
        except UnicodeError:
            raise UnreadableFile(f"its new text cannot be saved as {encoding}") from None
