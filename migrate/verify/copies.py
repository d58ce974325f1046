"""Scratch copies of a project, in which its code can run without touching it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath

from migrate.verify.history import Changes
from migrate.workspace.files import list_files

_SOURCE = {".py", ".pyx", ".c", ".cpp", ".cu", ".h", ".sh", ".cfg", ".toml", ".md", ""}
_LEFT_OUT = {"__pycache__", ".git", ".migrate"}
_LEVELS_ABOVE = 2
"""Configs reach this far out of the project, for data or for an mmdetection checkout."""
_LARGE = 2_000_000


def copy_project(root: Path, folder: Path, changes: Changes) -> Path:
    """Copy the source, link to everything else, apply `changes`, and return the copy's root."""
    levels = max([_LEVELS_ABOVE, *(PurePosixPath(path).parts.count("..") for path in changes)])
    above = [root, *root.parents][: levels + 1]
    copy = folder / root.relative_to(above[-1])
    sources = {path for path in list_files(root).paths if _is_source(root / path)}
    folders = {parent for path in {*sources, *changes} for parent in PurePosixPath(path).parents}
    for name in sorted(folders | {PurePosixPath()}):
        (copy / name).mkdir(parents=True, exist_ok=True)
    for path in sources:
        shutil.copyfile(root / path, copy / path)
    for name in folders | {PurePosixPath()}:
        _link_the_rest(Path(os.path.normpath(root / name)), copy / name, above[-1])
    for parent in above[1:]:
        _link_the_rest(parent, folder / parent.relative_to(above[-1]), above[-1])
    apply_changes(copy, changes)
    return copy


def apply_changes(copy: Path, changes: Changes) -> None:
    for path, content in changes.items():
        location = copy / path
        if location.parent.resolve() != Path(os.path.normpath(location.parent)):
            continue  # behind a link, and so in the project itself
        location.unlink(missing_ok=True)
        if content is not None:
            location.parent.mkdir(parents=True, exist_ok=True)
            location.write_bytes(content)


def _is_source(path: Path) -> bool:
    by_name = path.suffix in _SOURCE or "requirements" in f"{path.parent.name}/{path.name}"
    return by_name and os.access(path, os.R_OK) and path.stat().st_size < _LARGE


def _link_the_rest(original: Path, copy: Path, top: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):
        for entry in original.iterdir():
            if entry.name in _LEFT_OUT or os.path.lexists(copy / entry.name):
                continue
            target = Path(os.path.realpath(entry))
            if entry.is_symlink() and target.is_relative_to(top):
                # Each copy must reach its own version of the target.
                (copy / entry.name).symlink_to(os.path.relpath(target, original))
            else:
                (copy / entry.name).symlink_to(entry)
