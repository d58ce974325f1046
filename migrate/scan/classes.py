"""The project's modules and classes, and how they inherit, across files and re-exports."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
        self._modules: dict[str, list[PythonFile]] = {}
        for path, file in by_path.items():
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                if not start or "/".join([*parts[:start], "__init__.py"]) not in by_path:
                    self._modules.setdefault(".".join(parts[start:]), []).append(file)
        self._classes = [ClassInfo(f, node) for f in by_path.values() for node in _classes(f.tree)]
        self._by_name: dict[str, list[ClassInfo]] = {}
        for info in self._classes:
            self._by_name.setdefault(info.name, []).append(info)
        self._by_place = {(info.file.path, info.name): info for info in self._classes}

    def __iter__(self) -> Iterator[ClassInfo]:
        """The classes at the top of a module, also those under `if` or `try`."""
        return iter(self._classes)

    def named(self, name: str) -> list[ClassInfo]:
        return list(self._by_name.get(name, ()))

    def get(self, qualified: str, near: str = "") -> ClassInfo | None:
        file, name = self._follow(qualified, near)
        return self._by_place.get((file.path, name.rpartition(".")[2])) if file else None

    def module(self, name: str, near: str = "") -> PythonFile | None:
        def closeness(file: PythonFile) -> tuple[int, bool, int]:
            shared = posixpath.commonprefix([file.path.split("/"), near.split("/")])
            return len(shared), file.name == name, -file.path.count("/")

        return max(self._modules.get(name, ()), key=closeness, default=None)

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
        found = [info]
        for current in found:
            parents = (self.get(base, current.file.path) for base in _stated_bases(current))
            found += [parent for parent in parents if parent and parent not in found]
        return found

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


def _classes(node: ast.AST) -> Iterator[ast.ClassDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield child
        elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _classes(child)


def _stated_bases(info: ClassInfo) -> Iterator[str]:
    for base in filter(None, map(dotted, info.node.bases)):
        first, dot, rest = base.partition(".")
        source = info.file.bindings().get(first)
        if first == info.name:  # `class Head(Head)` extends the one that was imported
            imported = (n for a, n in info.file.imported() if (a.asname or a.name) == first)
            source = next(imported, source)
        yield f"{source or f'{info.file.name}.{first}'}{dot}{rest}"
