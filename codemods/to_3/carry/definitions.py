"""The definitions in a copy of mmdet, and which of them each one needs."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from codemods.mmdet.mmdet_names import BUILDERS, REGISTRIES, all_named
from codemods.mmdet.release import Release, registrations
from codemods.to_3.carry.needed_modules import built_types
from migrate.api import Origin, PythonFile, last_name

Definable = ast.ClassDef | ast.FunctionDef


@dataclass(frozen=True)
class Definition:
    """A class, function or variable at the top of a module."""

    file: PythonFile
    name: str
    statements: tuple[ast.stmt, ...]
    origin: Origin

    @property
    def qualified(self) -> str:
        return f"{self.file.name}.{self.name}"

    @property
    def node(self) -> Definable | None:
        return next((one for one in self.statements if isinstance(one, Definable)), None)

    @property
    def types(self) -> list[str]:
        return [name for _, name in registrations(self.node)] if self.node else []

    @property
    def is_stock_hook(self) -> bool:
        """3.3 has its own, whatever heads this one asks about."""
        methods = registrations(self.node) if self.node and self.origin is Origin.STOCK else ()
        return any(last_name(method.value) == "HOOKS" for method, _ in methods)

    @property
    def is_machinery(self) -> bool:
        """A registry or builder, whose work 3.3's registries do however the fork changed it."""
        return self.name in REGISTRIES or self.name in BUILDERS

    @property
    def is_importable(self) -> bool:
        """Whether stock mmdet 2.x had it in this module."""
        return any(one.home == self.file.name for one in all_named(self.name))


class Definitions:
    def __init__(self, release: Release) -> None:
        self.release = release
        self.all = {
            one.qualified: one for module in release.paths for one in self._defined_in(module)
        }
        self.needs = cache(self._needs)

    def resolve(self, qualified: str) -> Definition | None:
        return self.all.get(next(reversed(self.release.import_chain(qualified)), ""))

    def of_types(self, types: Iterable[str]) -> list[Definition]:
        names = (one for kind in sorted(types) for one in self.release.registered.get(kind, ()))
        return [self.all[name] for name in names if name in self.all]

    def needed_by(
        self, roots: Iterable[Definition], only: Callable[[Definition], bool] = lambda _: True
    ) -> list[Definition]:
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for one in found:
            more = [other for other in self.needs(one) if other not in seen and only(other)]
            seen.update(more)
            found += more
        return found

    def references(self, one: Definition) -> Iterator[tuple[ast.expr, Definition]]:
        file = one.file
        for statement in one.statements:
            for node in [*file.nodes(ast.Name, statement), *file.nodes(ast.Attribute, statement)]:
                name = file.qualified(node)
                if not name and isinstance(node, ast.Name):
                    is_global = file.scope_of(node) in (file.tree, None)  # None after `import *`
                    name = f"{file.name}.{node.id}" if is_global else None
                if name and name.startswith("mmdet.") and (found := self.resolve(name)):
                    yield node, found

    def _needs(self, one: Definition) -> list[Definition]:
        named = [found for _, found in self.references(one) if not found.is_machinery]
        types = {kind for statement in one.statements for kind in built_types(one.file, statement)}
        return [other for other in dict.fromkeys([*named, *self.of_types(types)]) if other != one]

    def _defined_in(self, module: str) -> Iterator[Definition]:
        file = self.release.file(module)
        statements: dict[str, list[ast.stmt]] = {}
        for statement in file.tree.body:
            for name in _bound_by(file, statement):
                statements.setdefault(name, []).append(statement)
        for name, found in statements.items():
            yield Definition(file, name, tuple(found), self._origin_of(file, name, found))

    def _origin_of(self, file: PythonFile, name: str, statements: list[ast.stmt]) -> Origin:
        return Origin.STOCK


def _bound_by(file: PythonFile, statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, Definable):
        yield statement.name
    elif not any(file.nodes(kind, statement) for kind in (ast.Import, ast.ImportFrom)):
        stored = (one for one in file.nodes(ast.Name, statement) if isinstance(one.ctx, ast.Store))
        yield from {one.id for one in stored if file.scope_of(one) is file.tree} - {"__all__"}
        nested: list[Definable] = [*file.nodes(ast.ClassDef, statement)]
        nested += file.nodes(ast.FunctionDef, statement)
        outer = (ast.ClassDef, ast.FunctionDef)
        yield from (n.name for n in nested if not any(file.enclosing(n, kind) for kind in outer))
