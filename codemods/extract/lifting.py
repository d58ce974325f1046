"""The fork's own definitions as a plugin of mmdet 2.x, and the fork without them."""

import ast

from codemods.extract.definitions import ForkDefinitions
from codemods.to_3.carry.copies import Copies, fresh_copy
from codemods.to_3.carry.definitions import Definition
from codemods.to_3.plugin_code import self_uses
from migrate.api import Origin, PythonFile


class Lifting(Copies):
    definitions: ForkDefinitions

    def __init__(self, definitions: ForkDefinitions, types: set[str], package: str) -> None:
        roots = (one for one in definitions.of_types(types) if not one.is_stock_hook)
        self.needed = definitions.needed_by(roots)
        self.causes = definitions.causes(self.needed)
        super().__init__(definitions, self.causes, package, "Custom")

    def is_subclass(self, one: Definition) -> bool:
        """An edited dataset keeps only its edits, since 3.3 has the rest in another form."""
        is_dataset = one.file.name.startswith("mmdet.datasets.") and one.name.endswith("Dataset")
        is_alone = not any(
            other in self.causes for other in self.definitions.needs(one) if other.types
        )
        return is_dataset and is_alone and one.origin is Origin.EDITED and one.is_importable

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
            file = fresh_copy(definitions.release.file(module))
            lines = {s.lineno for one in gone if one.file.name == module for s in one.statements}
            for statement in (one for one in file.tree.body if one.lineno in lines):
                file.remove(statement, comments=True)
            for alias, name in file.imported():
                if definitions.resolve(name) in gone:
                    file.drop_import(alias)
            texts[path] = file.finish()[0].text
        return texts

    def _only_lifted(self, source: PythonFile) -> PythonFile:
        file = super()._only_lifted(source)
        for one in (one for one in self.lifted if one.file is source and self.is_subclass(one)):
            node = next(n for n in file.nodes(ast.ClassDef) if n.name == one.name)
            self._keep_only_edits(file, source, node)
        return file.finish()[0]

    def _rename(self, file: PythonFile, here: dict[str, Definition]) -> None:
        super()._rename(file, here)
        for one in filter(self.is_subclass, here.values()):
            if self.name_of(one) != one.name:
                file.insert_after(_last_import(file), f"from {file.name} import {one.name}")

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


def _last_import(file: PythonFile) -> ast.stmt:
    return [one for one in file.tree.body if isinstance(one, ast.Import | ast.ImportFrom)][-1]
