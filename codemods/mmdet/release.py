"""The sources of one release of a package, and where its names are defined."""

import ast
from collections.abc import Iterator, Mapping
from functools import cached_property

from migrate.api import PythonFile, dotted, keyword, last_name


class Release:
    """`sources` maps paths such as `mmdet/core/__init__.py` to their text."""

    def __init__(self, version: str, sources: Mapping[str, str]) -> None:
        self.version = version
        self.sources = sources
        self.paths = {
            path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
            for path in sources
            if path.endswith(".py") and "/." not in path
        }
        self._files: dict[str, PythonFile] = {}
        self._listed: dict[str, list[ast.Constant] | None] = {}

    def file(self, module: str) -> PythonFile:
        if module not in self._files:
            path = self.paths[module]
            self._files[module] = PythonFile(path, self.sources[path], module)
        return self._files[module]

    def is_package(self, module: str) -> bool:
        return self.paths.get(module, "").endswith("__init__.py")

    def import_chain(self, qualified: str, seen: frozenset[str] = frozenset()) -> list[str]:
        """Each name that an import of `qualified` passes through; empty if there is none such."""
        module, _, name = qualified.rpartition(".")
        if qualified in seen:
            return []
        if module not in self.paths:
            is_outside = qualified.partition(".")[0] not in self.paths
            return [qualified] if is_outside or qualified in self.paths else []
        bound = self.file(module).bindings()
        if name in bound and bound[name] not in (None, qualified):
            rest = self.import_chain(bound[name] or "", seen | {qualified})
            return [qualified, *rest] if rest else []
        if qualified in self.paths or name in bound:
            return [qualified]
        for source in self.starred(module):
            if self._exports(source, name) and (
                rest := self.import_chain(f"{source}.{name}", seen | {qualified})
            ):
                return [qualified, *rest]
        return []

    def starred(self, module: str) -> list[str]:
        file = self.file(module)
        imported = file.imported() if "*" in file.bindings() else []
        return [name[:-2] for _, name in imported if name[:-2] in self.paths and name[-1] == "*"]

    def _exports(self, module: str, name: str) -> bool:
        if module not in self._listed:
            self._listed[module] = listed_names(self.file(module))
        listed = self._listed[module]
        return listed is None or any(name == one.value for one in listed)

    @cached_property
    def registered(self) -> dict[str, list[str]]:
        """For each name that configs can give as a `type`, the classes registered under it."""
        found: dict[str, list[str]] = {}
        for module, path in self.paths.items():
            if "register_module" in self.sources[path]:
                for node in self.file(module).nodes(ast.ClassDef):
                    for _, name in registrations(node):
                        found.setdefault(name, []).append(f"{module}.{node.name}")
        return found


def listed_names(file: PythonFile) -> list[ast.Constant] | None:
    """The entries of `__all__`; None if the module has none."""
    names = (name for name in file.nodes(ast.Name) if name.id == "__all__")
    statements = list(dict.fromkeys(map(file.statement, names)))
    return [c for s in statements for c in file.nodes(ast.Constant, s)] if statements else None


def registrations(node: ast.ClassDef | ast.FunctionDef) -> Iterator[tuple[ast.Attribute, str]]:
    """Each `REGISTRY.register_module` that decorates `node`, with the name that it gives."""
    for decorator in node.decorator_list:
        method = decorator.func if isinstance(decorator, ast.Call) else decorator
        if isinstance(method, ast.Attribute) and last_name(method) == "register_module":
            given = keyword(decorator, "name", 0) if isinstance(decorator, ast.Call) else None
            names = given.elts if isinstance(given, ast.List | ast.Tuple) else [given]
            for name in names if dotted(method) else ():
                stated = name.value if isinstance(name, ast.Constant) else None
                yield method, str(stated or node.name)
