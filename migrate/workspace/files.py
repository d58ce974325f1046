"""Which files belong to a project."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from migrate.project import is_within

CONFIG_FOLDERS = {"configs", "config"}
_TOOL_FOLDERS = {"__pycache__", "node_modules", "site-packages"}
_HIDDEN_SOURCE_FOLDERS = {".github", ".circleci", ".dev", ".dev_scripts", ".devcontainer"}
_OUTPUT_FOLDERS = {
    "data": "data",
    "work_dirs": "training output",
    "work_dir": "training output",
    "checkpoints": "training output",
    "wandb": "training output",
    "build": "build output",
    "dist": "build output",
}


@dataclass
class Listing:
    paths: list[str] = field(default_factory=list)
    not_entered: dict[str, str] = field(default_factory=dict)


def list_files(root: Path, scope: str = "", exclude: Sequence[str] = ()) -> Listing:
    """Regular files below `root`, as sorted relative paths. `scope` is always entered."""
    listing = Listing()
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(root / folder))
        except OSError as error:
            listing.not_entered[folder] = error.strerror or "unreadable"
            continue
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_within(scope, path):
                reason = None
            elif is_folder and _belongs_to_a_tool(entry.name):
                continue
            else:
                reason = _reason_to_pass(root, path, entry, exclude)
            if reason:
                listing.not_entered[path] = reason
            elif is_folder:
                folders.append(path)
            elif entry.is_file(follow_symlinks=False):
                listing.paths.append(path)
    return Listing(sorted(listing.paths), dict(sorted(listing.not_entered.items())))


def repository_of(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if _has(one, ".git")), None)


def _belongs_to_a_tool(name: str) -> bool:
    hidden = name.startswith(".") and name not in _HIDDEN_SOURCE_FOLDERS
    return hidden or name in _TOOL_FOLDERS or name.endswith(".egg-info")


def _reason_to_pass(
    root: Path, path: str, entry: os.DirEntry[str], exclude: Sequence[str]
) -> str | None:
    location = Path(entry.path)
    if any(fnmatchcase(path, pattern.rstrip("/")) for pattern in exclude):
        return "excluded"
    if entry.is_symlink():
        # A link that stays inside is migrated under its target's own name.
        inside = Path(os.path.realpath(location)).is_relative_to(root)
        return None if inside else "link that leaves the project"
    if not entry.is_dir():
        return None
    if _has(location, "pyvenv.cfg") or _has(location, "conda-meta"):
        return "virtual environment"
    if _has(location, ".git"):
        return "another repository"
    if entry.name not in _OUTPUT_FOLDERS:
        return None
    is_code = _has(location, "__init__.py") or _has(location.parent, "__init__.py")
    if entry.name == "data" and CONFIG_FOLDERS.intersection(path.split("/")):
        is_code = True
    return None if is_code else _OUTPUT_FOLDERS[entry.name]


def _has(folder: Path, name: str) -> bool:
    return os.path.lexists(folder / name)
