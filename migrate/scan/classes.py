"""The project's classes and how they inherit, across files and re-exports."""

import ast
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
    """A snapshot: ask the context for a new one after an edit."""

    def __init__(self, files: Iterable[PythonFile]) -> None:
        files = list(files)
        self._modules = {file.name: file for file in files}
        self._classes = [
            ClassInfo(file, node)
            for file in files
            for node in file.tree.body
            if isinstance(node, ast.ClassDef)
        ]
        self._by_qualified = {info.qualified: info for info in self._classes}

    def __iter__(self) -> Iterator[ClassInfo]:
        return iter(self._classes)

    def named(self, name: str) -> list[ClassInfo]:
        return [info for info in self._classes if info.name == name]

    def get(self, qualified: str) -> ClassInfo | None:
        return self._by_qualified.get(self.resolve(qualified))

    def module(self, name: str) -> PythonFile | None:
        return self._modules.get(name)

    def resolve(self, qualified: str, seen: frozenset[str] = frozenset()) -> str:
        """Follow the project's re-exports to where a name is defined, or comes from outside."""
        module, _, name = qualified.rpartition(".")
        file = self._modules.get(module)
        if not file or qualified in seen:
            return qualified
        seen |= {qualified}
        if name in file.bindings():
            return self.resolve(file.bindings()[name] or qualified, seen)
        for statement in file.tree.body:
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                found = self.resolve(f"{source_module(statement, file.package)}.{name}", seen)
                owner = self._modules.get(found.rpartition(".")[0])
                if owner and name in owner.bindings():
                    return found
        return qualified

    def bases(self, info: ClassInfo) -> list[str]:
        """Qualified names of the direct bases."""
        found = []
        for base in filter(None, map(dotted, info.node.bases)):
            first, dot, rest = base.partition(".")
            start = info.file.bindings().get(first) or f"{info.file.name}.{first}"
            found.append(self.resolve(f"{start}{dot}{rest}"))
        return found

    def lineage(self, info: ClassInfo) -> list[ClassInfo]:
        """The class and its ancestors inside the project, nearest first."""
        found = [info]
        for current in found:
            parents = filter(None, map(self._by_qualified.get, self.bases(current)))
            found += [parent for parent in parents if parent not in found]
        return found

    def outside_bases(self, info: ClassInfo) -> list[str]:
        """Qualified names of the ancestors that the project does not define."""
        bases = (base for one in self.lineage(info) for base in self.bases(one))
        return list(dict.fromkeys(base for base in bases if base not in self._by_qualified))

    def inherits(self, info: ClassInfo, *names: str) -> bool:
        """Whether the class or any ancestor, in the project or not, has one of these bare names."""
        outside = (base.rpartition(".")[2] for base in self.outside_bases(info))
        return not {*outside, *(one.name for one in self.lineage(info))}.isdisjoint(names)
