"""The project's modules and classes, and how they inherit, across files and re-exports."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from migrate.source.names import dotted, source_module
from migrate.source.python import PythonFile


@dataclass(frozen=True)
class ClassInfo:
    file: PythonFile
    node: ast.ClassDef

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def qualified(self) -> str:
        return f"{self.file.name}.{self.name}"

    @property
    def methods(self) -> dict[str, ast.FunctionDef]:
        return {one.name: one for one in self.node.body if isinstance(one, ast.FunctionDef)}


class ClassIndex:
    """A snapshot: ask the context for a new one after an edit.

    Research code often has no `__init__.py`, so a module may be imported under any ending of its
    path. Where several fit a name, the one closest to the path `near` is meant.
    """

    def __init__(self, files: Iterable[PythonFile]) -> None:
        by_path = {file.path: file for file in files}
        self._files, self._modules = by_path, _importable_as(tuple(by_path))
        self._by_path: dict[str, list[ClassInfo]] = {}
        self._lineages: dict[ClassInfo, list[ClassInfo]] = {}

    def _in_file(self, file: PythonFile) -> list[ClassInfo]:
        if file.path not in self._by_path:
            self._by_path[file.path] = [ClassInfo(file, node) for node in file.top_classes]
        return self._by_path[file.path]

    @cached_property
    def _classes(self) -> list[ClassInfo]:
        return [info for file in self._files.values() for info in self._in_file(file)]

    @cached_property
    def _by_name(self) -> dict[str, list[ClassInfo]]:
        found: dict[str, list[ClassInfo]] = {}
        for info in self._classes:
            found.setdefault(info.name, []).append(info)
        return found

    def __iter__(self) -> Iterator[ClassInfo]:
        """The classes at the top of a module, also those under `if` or `try`."""
        return iter(self._classes)

    def named(self, name: str) -> list[ClassInfo]:
        return list(self._by_name.get(name, ()))

    def get(self, qualified: str, near: str = "") -> ClassInfo | None:
        file, name = self._follow(qualified, near)
        last_first = reversed(self._in_file(file) if file else [])
        return next((info for info in last_first if info.name == name.rpartition(".")[2]), None)

    def module(self, name: str, near: str = "") -> PythonFile | None:
        files = [self._files[path] for path in self._modules.get(name, ())]
        if len(files) < 2:
            return files[0] if files else None

        def closeness(file: PythonFile) -> tuple[int, bool, int]:
            shared = posixpath.commonprefix([file.path.split("/"), near.split("/")])
            return len(shared), file.name == name, -file.path.count("/")

        return max(files, key=closeness)

    def imports(self, file: PythonFile) -> dict[ast.alias, PythonFile]:
        """Each import of `file` that reads a module of the project, with that module."""
        found = {}
        for alias, name in file.imported():
            holder = name.rpartition(".")[0]
            if source := self.module(name, file.path) or self.module(holder, file.path):
                found[alias] = source
        return found

    def resolve(self, qualified: str, near: str = "") -> str:
        """Follow the project's re-exports to where a name is defined, or comes from outside."""
        return self._follow(qualified, near)[1]

    def bases(self, info: ClassInfo) -> list[str]:
        """Qualified names of the direct bases."""
        return [self.resolve(base, info.file.path) for base in _stated_bases(info)]

    def lineage(self, info: ClassInfo) -> list[ClassInfo]:
        """The class and its ancestors inside the project, nearest first."""
        if info not in self._lineages:
            found = [info]
            for current in found:
                parents = (self.get(base, current.file.path) for base in _stated_bases(current))
                found += [parent for parent in parents if parent and parent not in found]
            self._lineages[info] = found
        return list(self._lineages[info])

    def outside_bases(self, info: ClassInfo) -> list[str]:
        """Qualified names of the ancestors that the project does not define."""
        lineage = self.lineage(info)
        inside = {one.qualified for one in lineage}
        bases = (base for one in lineage for base in self.bases(one))
        return list(dict.fromkeys(base for base in bases if base not in inside))

    def inherits(self, info: ClassInfo, *names: str) -> bool:
        """Whether the class or any ancestor, in the project or not, has one of these bare names."""
        outside = (base.rpartition(".")[2] for base in self.outside_bases(info))
        return not {*outside, *(one.name for one in self.lineage(info))}.isdisjoint(names)

    def _follow(
        self, qualified: str, near: str, seen: frozenset[tuple[str, str]] = frozenset()
    ) -> tuple[PythonFile | None, str]:
        """The project's file that defines a name, if any does, and the name that it has there."""
        module, _, name = qualified.rpartition(".")
        file = self.module(module, near)
        if not file or (file.path, name) in seen:
            return None, qualified
        seen |= {(file.path, name)}
        if name in file.bindings():
            own = f"{file.name}.{name}"
            if (source := file.bindings()[name] or own) == own:
                return file, own
            found = self._follow(source, file.path, seen)
            # Loose files in a folder named like a library are laid over it, and lack most of it.
            is_lacking = not found[0] and module != file.name and source.startswith(file.name)
            return (None, qualified) if is_lacking else found
        for statement in file.tree.body:
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                starred = f"{source_module(statement, file.package)}.{name}"
                if (found := self._follow(starred, file.path, seen))[0] or found[1] != starred:
                    return found
        return None, qualified


@lru_cache(maxsize=4)
def _importable_as(paths: tuple[str, ...]) -> dict[str, list[str]]:
    """By a module's name, the paths that it may stand for. Most edits leave these as they are."""
    found: dict[str, list[str]] = {}
    present = set(paths)
    for path in paths:
        parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(parts)):
            if not start or "/".join([*parts[:start], "__init__.py"]) not in present:
                found.setdefault(".".join(parts[start:]), []).append(path)
    return found


def _stated_bases(info: ClassInfo) -> Iterator[str]:
    for base in filter(None, map(dotted, info.node.bases)):
        first, dot, rest = base.partition(".")
        source = info.file.bindings().get(first)
        if first == info.name:  # `class Head(Head)` extends the one that was imported
            imported = (n for a, n in info.file.imported() if (a.asname or a.name) == first)
            source = next(imported, source)
        yield f"{source or f'{info.file.name}.{first}'}{dot}{rest}"
