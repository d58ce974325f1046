"""The fork's own definitions as a plugin of mmdet 2.x, and the fork without them."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from codemods.extract.definitions import Definition, Definitions
from codemods.mmdet.release import listed_names, registrations
from codemods.to_3.plugin_code import self_uses
from migrate.api import Origin, PythonFile


class Lifting:
    def __init__(self, definitions: Definitions, types: set[str], package: str) -> None:
        self.definitions, self.package = definitions, package
        roots = (one for one in definitions.of_types(types) if not one.is_stock_hook)
        self.needed = definitions.needed_by(roots)
        self.causes = definitions.causes(self.needed)
        self.lifted = list(self.causes)
        for one in self.lifted:  # and what they cannot import from stock mmdet
            self.lifted += [
                other
                for _, other in definitions.references(one)
                if other not in self.lifted and not other.is_machinery
                if not other.is_importable or (other.file is one.file and not other.node)
            ]

    @cached_property
    def new_names(self) -> dict[str, str]:
        """Stock mmdet registers its own class under the old name."""
        copies = (one for one in self.lifted if one.types and one.origin is not Origin.OWN)
        return {name: f"Custom{name}" for one in copies for name in (one.name, *one.types)}

    @cached_property
    def modules(self) -> dict[str, str]:
        """The name in the plugin of each module that something is lifted from."""
        modules = sorted({one.file.name for one in self.lifted})
        counts = Counter(one.rpartition(".")[2] for one in modules)
        return {
            one: "_".join(one.split(".")[-1 if counts[one.rpartition(".")[2]] == 1 else 1 :])
            for one in modules
        }

    def is_subclass(self, one: Definition) -> bool:
        """An edited dataset keeps only its edits, since 3.3 has the rest in another form."""
        is_dataset = one.file.name.startswith("mmdet.datasets.") and one.name.endswith("Dataset")
        is_alone = not any(
            other in self.causes for other in self.definitions.needs(one) if other.types
        )
        return is_dataset and is_alone and one.origin is Origin.EDITED and one.is_importable

    def sources(self) -> dict[str, str]:
        """The plugin's package, by path."""
        texts = {
            f"{self.package}/{name}.py": self._module(self.definitions.release.file(module))
            for module, name in self.modules.items()
        }
        index = PythonFile(f"{self.package}/__init__.py", "", self.package)
        registered = sorted(
            (self.modules[one.file.name], self._name(one)) for one in self.lifted if one.types
        )
        lines = [f"from .{module} import {name}\n" for module, name in registered]
        names = [index.style.adapt(repr(name)) for _, name in registered]
        listing = f"__all__ = [{', '.join(names)}]"
        if len(listing) > index.style.width:
            listing = "__all__ = [\n" + "".join(f"    {name},\n" for name in names) + "]"
        return texts | {index.path: f"{''.join(lines)}\n{listing}\n"}

    def rest(self) -> dict[str, str]:
        """The fork's package without what was lifted, to carry from."""
        definitions = self.definitions
        gone = {one for one in self.causes if not self.is_subclass(one)}
        while more := {
            one
            for one in definitions.all.values()
            if one not in gone and not one.is_machinery
            if any(other in gone for _, other in definitions.references(one))
        }:
            gone |= more
        texts = {}
        for module, path in definitions.release.paths.items():
            file = _copy(definitions.release.file(module))
            lines = {s.lineno for one in gone if one.file.name == module for s in one.statements}
            for statement in (one for one in file.tree.body if one.lineno in lines):
                file.remove(statement, comments=True)
            for alias, name in file.imported():
                if definitions.resolve(name) in gone:
                    file.drop_import(alias)
            texts[path] = file.finish()[0].text
        return texts

    def _name(self, one: Definition) -> str:
        return self.new_names.get(one.name, one.name) if one.types else one.name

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
                file.replace(node, self._name(found))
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
                file.move_import(
                    alias, f"{self.package}.{self.modules[found.file.name]}.{self._name(found)}"
                )
            elif found in self.lifted or (alias.name == "*" and name.startswith("mmdet.")):
                file.drop_import(alias)
            elif getattr(file.parent(alias), "level", 0):
                file.move_import(alias, name)
        self._rename(file, here)
        return _without_unused_imports(file.finish()[0]).text

    def _import(self, file: PythonFile, node: ast.expr, found: Definition) -> str:
        if isinstance(node, ast.Name) and file.scope_of(node) not in (file.tree, None):
            return node.id  # imported in a function, and that import is moved
        name = self._name(found)
        file.require_as(f"{self.package}.{self.modules[found.file.name]}.{name}", name)
        return name

    def _is_base(self, file: PythonFile, node: ast.expr, found: Definition) -> bool:
        return (
            isinstance(file.parent(node), ast.ClassDef)
            and getattr(file.parent(node), "name", "") == found.name
        )

    def _only_lifted(self, source: PythonFile) -> PythonFile:
        file = _copy(source)
        mine = [one for one in self.definitions.all.values() if one.file is source]
        kept = {s.lineno for one in mine if one in self.lifted for s in one.statements}
        others = {s.lineno for one in mine for s in one.statements} - kept
        listing = {file.statement(one) for one in listed_names(file) or ()}
        for statement in file.tree.body:
            if statement.lineno in others or statement in listing:
                file.remove(statement, comments=True)
        for one in (one for one in mine if one in self.lifted and self.is_subclass(one)):
            node = next(n for n in file.nodes(ast.ClassDef) if n.name == one.name)
            self._keep_only_edits(file, source, node)
        return file.finish()[0]

    def _keep_only_edits(self, file: PythonFile, source: PythonFile, node: ast.ClassDef) -> None:
        """And the helpers that they call, which 3.3's dataset does not have."""
        methods = {one.name: one for one in node.body if isinstance(one, ast.FunctionDef)}
        origins = {one: self.definitions.origin(source, f"{node.name}.{one}") for one in methods}
        kept = [name for name in methods if origins[name] is not Origin.STOCK]
        for name in kept:
            called = dict.fromkeys(use.attr for use in self_uses(methods[name]))
            kept += [one for one in called if one in methods and one not in kept]
        for name in methods.keys() - {*kept}:
            file.remove(methods[name], comments=True)
        file.splice(file.span(node.bases[0])[0], file.span(node.bases[-1])[1], node.name)

    def _rename(self, file: PythonFile, here: dict[str, Definition]) -> None:
        for node in (one for one in file.tree.body if isinstance(one, ast.ClassDef)):
            if node.name in here and (name := self._name(here[node.name])) != node.name:
                start = file.text.index(node.name, file.span(node)[0] + len("class"))
                file.splice(start, start + len(node.name), name)
                if self.is_subclass(here[node.name]):
                    file.insert_after(_last_import(file), f"from {file.name} import {node.name}")
        for text in type_names(file):
            if text.value in self.new_names:
                file.replace(text, file.style.adapt(repr(self.new_names[str(text.value)])))


def type_names(file: PythonFile) -> Iterator[ast.Constant]:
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


def _last_import(file: PythonFile) -> ast.stmt:
    return [one for one in file.tree.body if isinstance(one, ast.Import | ast.ImportFrom)][-1]


def _copy(file: PythonFile) -> PythonFile:
    return PythonFile(file.path, file.text, file.name)


def _without_unused_imports(file: PythonFile) -> PythonFile:
    used = {one.id for one in file.nodes(ast.Name)}
    for alias, name in file.imported():
        local = alias.asname or alias.name.partition(".")[0]
        if local not in used and alias.name != "*" and not name.startswith("__future__"):
            file.drop_import(alias)
    return file.finish()[0]
