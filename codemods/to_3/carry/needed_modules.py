"""The part of a release that a project needs, as a package under another name."""

import ast
import re
from collections.abc import Iterable, Iterator

from codemods.mmdet import config_files
from codemods.mmdet.imports import mmdet_uses
from codemods.mmdet.release import Release, listed_names
from migrate.api import PythonFile


def built_types(file: PythonFile, within: ast.AST | None = None) -> Iterator[str]:
    """The types that code builds by name, such as the defaults of its arguments."""
    stated = {value for key, value, _ in config_files.entries(file) if key == "type"}
    for text in file.nodes(ast.Constant, within):
        match file.parent(text):
            case _ if text in stated:
                yield str(text.value)
            case ast.Assign(
                [ast.Attribute(attr="type") | ast.Subscript(slice=ast.Constant("type"))]
            ):
                yield str(text.value)
            case ast.arguments() | ast.Call(args=[ast.Constant("type"), _]):
                yield str(text.value)


class NeededModules:
    """Whole modules are kept or left out; only the packages' `__init__.py` are cut down."""

    def __init__(self, release: Release, own_types: Iterable[str] = ()) -> None:
        self.release = release
        self.modules: set[str] = set()
        self.has_data_side = True
        """Without it, the datasets that drawing functions import for their colours stay out."""
        self._names: set[str] = set()
        self._registering: set[str] = set()
        self._seen_types = set(own_types)

    def add_name(self, qualified: str) -> bool:
        """False if the release has no such name."""
        if qualified.endswith(".*"):
            return self._add_everything_in(qualified[:-2])
        chain = self.release.import_chain(qualified)
        for name in chain:
            if name not in self._names and name.startswith("mmdet."):
                self._names.add(name)
                self._add_module(name if name in self.release.paths else name.rpartition(".")[0])
        return bool(chain)

    def add_types(self, types: Iterable[str]) -> None:
        for name in sorted(set(types) - self._seen_types):
            self._seen_types.add(name)
            for qualified in self.release.registered.get(name, ()):
                module = qualified.rpartition(".")[0]
                self._registering.add(module)
                self.add_name(qualified)
                while "." in module:
                    module = module.rpartition(".")[0]
                    if self.release.import_chain(f"{module}.{name}")[-1:] == [qualified]:
                        self.add_name(f"{module}.{name}")

    def add_file(
        self, file: PythonFile, leaving: tuple[str, ...] = (), package: str = "mmdet"
    ) -> list[tuple[ast.AST, str]]:
        """Add what a file uses, and return its imports that the release does not have."""
        self.add_types(built_types(file))
        uses = [pair for pair in mmdet_uses(file, package) if not pair[1].startswith(leaving)]
        if not self.has_data_side:
            late = {node for node, _ in uses if file.enclosing(node, ast.FunctionDef)}
            uses = [(n, name) for n, name in uses if n not in late or ".datasets" not in name]
        missing = [(node, name) for node, name in uses if not self.add_name(name)]
        return [(node, name) for node, name in missing if isinstance(node, ast.alias)]

    def sources(self) -> dict[str, str]:
        """The text of each module below the top one, by its path in the release."""
        return {
            self.release.paths[module]: self._cut_down(module)
            if self.release.is_package(module)
            else self.release.file(module).text
            for module in sorted(self.modules - {"mmdet"})
        }

    def _add_everything_in(self, module: str) -> bool:
        if module not in self.release.paths:
            return False
        file = self.release.file(module)
        listed = listed_names(file)
        for name in file.bindings() if listed is None else [str(one.value) for one in listed]:
            self.add_name(f"{module}.{name}")
        return all(map(self._add_everything_in, self.release.starred(module)))

    def _add_module(self, module: str) -> None:
        if module in self.modules or module not in self.release.paths:
            return
        self.modules.add(module)
        self._add_module(module.rpartition(".")[0])
        if not self.release.is_package(module):
            self.add_file(self.release.file(module))

    def _cut_down(self, package: str) -> str:
        file = self.release.file(package)
        file = PythonFile(file.path, file.text, package)
        kept, loaded = set(), set()
        for alias, source in file.imported():
            name = alias.asname or alias.name
            if f"{package}.{name}" in self._names or (name == "*" and source[:-2] in self.modules):
                kept.add(name)
                loaded.add(source.removeprefix(f"{package}.").partition(".")[0])
            else:
                file.drop_import(alias)
        exported = [
            str(one.value)
            for one in listed_names(file) or ()
            if one.value in kept or f"{package}.{one.value!s}" in self._names
        ]
        # Importing a module is what registers its classes.
        below = (m.removeprefix(f"{package}.") for m in self._registering if m.startswith(package))
        children = sorted({name.partition(".")[0] for name in below} - loaded)
        ending = [
            f"from . import {child}  # noqa: F401\n"
            for child in children
            if f"{package}.{child}" in self.modules
        ]
        if listed_names(file) is not None:
            ending.append(f"\n{_listing(exported)}\n")
        for statement in file.tree.body:
            if not isinstance(statement, ast.Import | ast.ImportFrom):
                file.remove(statement)
        file.splice(len(file.text), len(file.text), "".join(ending))
        return re.sub(r"\n{3,}", "\n\n", file.finish()[0].text)


def _listing(names: list[str]) -> str:
    if len(line := f"__all__ = {names!r}") < 80:
        return line
    return "__all__ = [\n" + "".join(f"    {name!r},\n" for name in names) + "]"
