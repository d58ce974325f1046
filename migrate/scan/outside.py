"""Modules that a project imports from elsewhere in its repository.

A detection folder often takes its backbone from the classification code above it, through
`sys.path` or `PYTHONPATH`. Left as it is, that code would fail to import on the new stack.
"""

import ast
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import accumulate
from pathlib import Path

from migrate.scan.classes import ClassIndex
from migrate.scan.modules import Modules
from migrate.scan.recogniser import recogniser
from migrate.source.imports import import_statements
from migrate.source.python import PythonFile
from migrate.workspace import Workspace
from migrate.workspace.files import repository_of

Search = Callable[[Path, str], list[Path]]


@dataclass(frozen=True)
class OutsideImport:
    importer: str
    line: int
    path: str
    """From the project's root, so it starts with `../` or with a link."""
    folder: Path
    """Where the search for the module began."""
    why_left: str = ""
    """Empty if the file is now part of the workspace."""


def take_in_imported(workspace: Workspace, exclude: Sequence[str] = ()) -> list[OutsideImport]:
    """Add to the workspace what its code imports from above the root, and what that imports."""
    root, modules = workspace.root, Modules(workspace)
    repository = repository_of(root)
    if repository == root:
        return []
    code = (path for path in workspace.matching("*.py") if not modules.is_config(path))
    files = list(filter(None, map(modules.get, code)))
    inside, folders = ClassIndex(files), _search_path(root, repository, files)
    found: dict[str, OutsideImport] = {}
    seen, search = set(), cache(_files_run_by)
    for file in files:  # grows
        for line, folder, location in _imported_files(root, file, inside, folders, search):
            if location in seen:
                continue
            seen.add(location)
            library, real = location.relative_to(folder).parts[0], location.resolve()
            if repository and repository_of(real.parent) == repository:
                location = real
            path = Path(os.path.relpath(location, root)).as_posix()
            if path in found or real.is_relative_to(root):
                continue
            if any(fnmatchcase(path, f"{pattern.rstrip('/')}*") for pattern in exclude):
                continue
            why_left = _why_left(repository, library, location)
            found[path] = OutsideImport(file.path, line, path, folder, why_left)
            if not why_left:
                workspace.take_in(path)
                files += filter(None, [modules.get(path)])
    return list(found.values())


def _search_path(root: Path, repository: Path | None, files: list[PythonFile]) -> list[Path]:
    """The root for its links, the folders above it, and those that a change of `sys.path` names."""
    changes = [(f, f.statement(use)) for f in files for use in f.references("sys.path")]
    if repository:
        above = [folder for folder in root.parents if folder.is_relative_to(repository)]
    else:
        above = [root.parent] if changes else []
    named = [
        Path(os.path.normpath(start / text.value))
        for file, statement in changes
        for text in file.nodes(ast.Constant, statement)
        if isinstance(text.value, str) and not Path(text.value).is_absolute()
        for start in ((root / file.path).parent, root, *above)
    ]
    near = (one for one in named if one.is_relative_to(repository or root.parent))
    return list(dict.fromkeys([root, *filter(os.path.isdir, near), *above]))


def _imported_files(
    root: Path, file: PythonFile, inside: ClassIndex, folders: list[Path], search: Search
) -> Iterator[tuple[int, Path, Path]]:
    """For each file that an import runs: the line, the folder where the search began, the file."""
    above = Path(os.path.normpath(root / file.path)).parents
    for statement in import_statements(file):
        level, source = getattr(statement, "level", 0), getattr(statement, "module", None)
        starts = above[level - 1 : level] if level else folders
        for alias in statement.names:
            name = ".".join(filter(None, [source, alias.name]))
            top = name.partition(".")[0]
            is_own = inside.module(top) or inside.module(source or alias.name)
            for start in starts if level or not (is_own or top in sys.stdlib_module_names) else ():
                if locations := search(start, name):
                    yield from ((alias.lineno, start, location) for location in locations)
                    break


def _files_run_by(start: Path, name: str) -> list[Path]:
    steps = accumulate(name.split("."), os.path.join, initial=str(start))
    forms = (step + ending for step in list(steps)[1:] for ending in ("/__init__.py", ".py"))
    return list(map(Path, filter(os.path.isfile, forms)))


def _why_left(repository: Path | None, library: str, location: Path) -> str:
    if location.resolve() != location:
        return "it lies behind a link"
    if not repository or repository_of(location.parent) != repository:
        return "it is not in the project's git repository"
    if library in recogniser().LIBRARIES:
        return f"it belongs to a copy of {library}"
    return ""
