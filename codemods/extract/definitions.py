"""A fork's definitions, whose they are, and which of them each one needs."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from codemods.mmdet.mmdet_names import BUILDERS, REGISTRIES, all_named
from codemods.mmdet.release import Release, registrations
from codemods.to_3.carry.needed_modules import built_types
from migrate.api import Context, Origin, PythonFile, last_name
from migrate.scan.origin import definitions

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
    """`release` is the fork's package after the hop to 2, and `scan` the fork as it was found."""

    def __init__(self, release: Release, scan: Context) -> None:
        self.release, self._scan = release, scan
        self.all = {
            one.qualified: one for module in release.paths for one in self._defined_in(module)
        }
        self.needs = cache(self._needs)

    def original_path(self, file: PythonFile) -> str:
        return f"{self._scan.project.package_path}{file.path.removeprefix('mmdet')}"

    def origin(self, file: PythonFile, name: str) -> Origin:
        return self._scan.origin(self.original_path(file), name)

    def was_written(self, file: PythonFile, name: str) -> bool:
        """Whether the fork had it, before any migration."""
        original = self._scan.python(self.original_path(file))
        return original is not None and name in dict(definitions(original.tree))

    def resolve(self, qualified: str) -> Definition | None:
        return self.all.get(next(reversed(self.release.import_chain(qualified)), ""))

    def of_types(self, types: Iterable[str]) -> list[Definition]:
        names = (one for kind in sorted(types) for one in self.release.registered.get(kind, ()))
        return [self.all[name] for name in names if name in self.all]

    def needed_by(self, roots: Iterable[Definition]) -> list[Definition]:
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for one in found:
            more = [other for other in self.needs(one) if other not in seen]
            seen.update(more)
            found += more
        return found

    def causes(self, among: list[Definition]) -> dict[Definition, Definition]:
        """Each that does not do what upstream's does, with the changed one that it leads to."""
        found = {one: one for one in among if one.origin is not Origin.STOCK}
        while more := {
            one: found[other]
            for one in among
            if one not in found
            for other in self.needs(one)
            if other in found
        }:
            found |= more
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
        original = self._scan.python(self.original_path(file))
        for name, found in statements.items():
            # What a migration added stands in for upstream's, and variables have no fingerprints.
            is_written = original and name in original.bindings()
            is_known = is_written and any(isinstance(one, Definable) for one in found)
            origin = self.origin(file, name) if is_known else Origin.STOCK
            yield Definition(file, name, tuple(found), origin)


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
