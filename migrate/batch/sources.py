"""The folders and git URLs of a batch."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import UsageError
from migrate.store.git import without_credentials

_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")


@dataclass(frozen=True)
class Source:
    location: str
    """An absolute path, or a git URL."""
    name: str
    """Unique in the batch, and safe as a folder's name."""

    @property
    def is_url(self) -> bool:
        return bool(_URL.match(self.location))

    @property
    def shown(self) -> str:
        return without_credentials(self.location)


def gather_sources(arguments: Iterable[str], manifest: Path | None) -> list[Source]:
    locations = [_absolute(argument, Path.cwd()) for argument in arguments]
    if manifest:
        locations += [_absolute(line, manifest.parent) for line in _manifest_lines(manifest)]
    if not locations:
        raise UsageError("no projects were given; name folders or git URLs, or use --manifest")
    names = {location: _name(location) for location in locations}
    counts = Counter(name.lower() for name in names.values())
    return [
        Source(location, name if counts[name.lower()] == 1 else f"{name}-{_short_hash(location)}")
        for location, name in names.items()
    ]


def _manifest_lines(manifest: Path) -> list[str]:
    try:
        text = manifest.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise UsageError(f"{manifest} is not UTF-8 text ({error}); save it as UTF-8") from None
    if "\0" in text:
        raise UsageError(f"{manifest} has NUL bytes, as UTF-16 text does; save it as UTF-8")
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.split("\n"))
    # File managers put quotes around a copied path.
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", line) for line in lines if line]


def _absolute(location: str, folder: Path) -> str:
    if _URL.match(location):
        return location
    return os.path.realpath(folder / os.path.expanduser(location))  # noqa: PTH111 (never raises)


def _name(location: str) -> str:
    last = re.split("[/:]", location.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]", "_", last).strip(".")[:60] or "project"


def _short_hash(location: str) -> str:
    return hashlib.sha256(os.fsencode(without_credentials(location))).hexdigest()[:6]
