"""Some of mmdet's definitions as a package of their own, written for 2.x."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from codemods.mmdet.release import listed_names, registrations
from codemods.to_3.carry.definitions import Definition, Definitions
from migrate.api import Origin, PythonFile


class Copies:
    def __init__(
        self, definitions: Definitions, wanted: Iterable[Definition], package: str, prefix: str
    ) -> None:
        """`prefix` goes before the names of stock classes that are registered."""
        self.definitions, self.package, self.prefix = definitions, package, prefix
        self.lifted = list(dict.fromkeys(wanted))
        for one in self.lifted:  # and what they cannot import from stock mmdet
            self.lifted += dict.fromkeys(
                other
                for _, other in definitions.references(one)
                if other not in self.lifted and not other.is_machinery
                if not other.is_importable or (other.file is one.file and not other.node)
            )

    @cached_property
    def new_names(self) -> dict[str, str]:
        """Stock mmdet registers its own class under the old name."""
        copies = (one for one in self.lifted if one.types and one.origin is not Origin.OWN)
        return {name: f"{self.prefix}{name}" for one in copies for name in (one.name, *one.types)}

    @cached_property
    def modules(self) -> dict[str, str]:
        """The name in the plugin of each module that something is lifted from."""
        modules = sorted({one.file.name for one in self.lifted})
        counts = Counter(one.rpartition(".")[2] for one in modules)
        return {
            one: "_".join(one.split(".")[-1 if counts[one.rpartition(".")[2]] == 1 else 1 :])
            for one in modules
        }

    def sources(self) -> dict[str, str]:
        """The plugin's package, by path."""
        texts = {
            f"{self.package}/{name}.py": self._module(self.definitions.release.file(module))
            for module, name in self.modules.items()
        }
        index = PythonFile(f"{self.package}/__init__.py", "", self.package)
        registered = sorted(
            (self.modules[one.file.name], self.name_of(one)) for one in self.lifted if one.types
        )
        lines = [f"from .{module} import {name}\n" for module, name in registered]
        names = [index.style.adapt(repr(name)) for _, name in registered]
        listing = f"__all__ = [{', '.join(names)}]"
        if len(listing) > index.style.width:
            listing = "__all__ = [\n" + "".join(f"    {name},\n" for name in names) + "]"
        return texts | {index.path: f"{''.join(lines)}\n{listing}\n"}

    def name_of(self, one: Definition) -> str:
        return self.new_names.get(one.name, one.name) if one.types else one.name

    def qualified(self, one: Definition) -> str:
        return f"{self.package}.{self.modules[one.file.name]}.{self.name_of(one)}"

    def _module(self, source: PythonFile) -> str:
        file = self._only_lifted(source)
        here = {one.name: one for one in self.lifted if one.file is source}
        bound = source.bindings()
        for node in [*file.nodes(ast.Name), *file.nodes(ast.Attribute)]:
            name = file.qualified(node)
            if not name and isinstance(node, ast.Name) and file.scope_of(node) in (None, file.tree):
                name = f"{source.name}.{node.id}"
            found = self.definitions.resolve(name) if name and name.startswith("mmdet.") else None
            if not found or (
                file.enclosing(node, ast.ClassDef) and self._is_base(file, node, found)
            ):
                continue
            if found.name in here and found.file is source:
                file.replace(node, self.name_of(found))
            elif found in self.lifted:
                file.replace(node, self._import(file, node, found))
            elif (
                isinstance(node, ast.Name)
                and node.id not in file.bindings()
                and file.scope_of(node) is None
            ):
                file.require_as(found.qualified if node.id in bound else name or "", node.id)
        for alias, name in file.imported():
            found = self.definitions.resolve(name)
            if found in self.lifted and file.parent(file.statement(alias)) is not file.tree:
                assert found
                file.move_import(alias, self.qualified(found))
            elif found in self.lifted or (alias.name == "*" and name.startswith("mmdet.")):
                file.drop_import(alias)
            elif getattr(file.parent(alias), "level", 0):
                file.move_import(alias, name)
        self._rename(file, here)
        return _without_unused_imports(file.finish()[0]).text

    def _import(self, file: PythonFile, node: ast.expr, found: Definition) -> str:
        if isinstance(node, ast.Name) and file.scope_of(node) not in (file.tree, None):
            return node.id  # imported in a function, and that import is moved
        name = self.name_of(found)
        file.require_as(self.qualified(found), name)
        return name

    def _is_base(self, file: PythonFile, node: ast.expr, found: Definition) -> bool:
        return (
            isinstance(file.parent(node), ast.ClassDef)
            and getattr(file.parent(node), "name", "") == found.name
        )

    def _only_lifted(self, source: PythonFile) -> PythonFile:
        file = fresh_copy(source)
        mine = [one for one in self.definitions.all.values() if one.file is source]
        kept = {s.lineno for one in mine if one in self.lifted for s in one.statements}
        others = {s.lineno for one in mine for s in one.statements} - kept
        listing = {file.statement(one) for one in listed_names(file) or ()}
        for statement in file.tree.body:
            if statement.lineno in others or statement in listing:
                file.remove(statement, comments=True)
        return file.finish()[0]

    def _rename(self, file: PythonFile, here: dict[str, Definition]) -> None:
        for node in (one for one in file.tree.body if isinstance(one, ast.ClassDef)):
            if node.name in here and (name := self.name_of(here[node.name])) != node.name:
                start = file.text.index(node.name, file.span(node)[0] + len("class"))
                file.splice(start, start + len(node.name), name)
        rename_types(file, self.new_names)


def rename_types(file: PythonFile, new_names: Mapping[str, str]) -> None:
    for text in _type_names(file):
        if text.value in new_names:
            file.replace(text, file.style.adapt(repr(new_names[str(text.value)])))


def _type_names(file: PythonFile) -> Iterator[ast.Constant]:
    """The strings that name a class, in a `type` or where it is registered."""
    calls = {file.parent(m) for node in file.nodes(ast.ClassDef) for m, _ in registrations(node)}
    for text in file.nodes(ast.Constant):
        above = file.parent(text)
        match above:
            case ast.keyword("type"):
                yield text
            case ast.Dict(keys, values) if text in values:
                if getattr(keys[values.index(text)], "value", None) == "type":
                    yield text
            case _ if calls & {above, above and file.parent(above)}:
                yield text


def fresh_copy(file: PythonFile) -> PythonFile:
    return PythonFile(file.path, file.text, file.name)


def _without_unused_imports(file: PythonFile) -> PythonFile:
    used = {one.id for one in file.nodes(ast.Name)}
    for alias, name in file.imported():
        local = alias.asname or alias.name.partition(".")[0]
        if local not in used and alias.name != "*" and not name.startswith("__future__"):
            file.drop_import(alias)
    return file.finish()[0]
