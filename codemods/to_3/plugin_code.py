"""A plugin's own files and classes: which are still written for 2.x, and what they inherit."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from codemods.mmdet.imports import CARRIED, imports_from, is_added, is_carried, other_toolbox
from codemods.mmdet.mmdet_names import REGISTRIES, StockName, stock_name
from codemods.mmdet.release import registrations
from migrate.api import ClassIndex, ClassInfo, Context, PythonFile, Shape, dotted, keyword

PLUGIN = (Shape.PLUGIN,)

_OLD_MODULES = (
    *("mmcv.runner", "mmcv.parallel", "mmdet.core"),
    *("mmdet.models.builder", "mmdet.datasets.builder", "mmdet.datasets.pipelines"),
    *(f"mmdet.{holder}.{name}" for holder in ("models", "datasets") for name in REGISTRIES),
)
_NEW_MODULES = (
    *("mmengine", "mmdet_compat", CARRIED, "mmcv.transforms", "mmdet.registry"),
    *("mmdet.structures", "mmdet.evaluation", "mmdet.engine", "mmdet.models.task_modules"),
)


def old_files(scan: Context) -> frozenset[str]:
    """The files written for 2.x. Ask the scan: the codemods erase the signs."""

    def is_for_2(file: PythonFile) -> bool:
        # `from mmdet.apis import init_detector` reads the same in both series.
        may_be = scan.project.reached < 3 and not imports_from(file, *_NEW_MODULES)
        return may_be or imports_from(file, *_OLD_MODULES)

    files = (file for file in scan.python_files() if not is_added(file.path))
    return frozenset(file.path for file in files if is_for_2(file) and not other_toolbox(file))


def is_old(context: Context, file: PythonFile) -> bool:
    return file.path in context.scan.fact(old_files)


def is_native(context: Context, file: PythonFile) -> bool:
    """Whether the model code in this file is to be rewritten for stock mmdet 3."""
    return is_old(context, file) and not is_carried(file)


@dataclass(frozen=True)
class OwnClass:
    info: ClassInfo
    lineage: tuple[ClassInfo, ...]
    """The class and its ancestors in the project."""
    outside: tuple[str, ...]
    """The qualified names of its other ancestors."""

    @property
    def node(self) -> ast.ClassDef:
        return self.info.node

    @cached_property
    def parents(self) -> list[StockName]:
        return [found for found in map(stock_name, self.outside) if found]

    @cached_property
    def mmcv_parents(self) -> set[str]:
        return {name.rpartition(".")[2] for name in self.outside if name.startswith("mmcv.")}

    @cached_property
    def registered(self) -> dict[str, str]:
        """Its names as a `type`, each with the bare name of the registry."""
        file = self.info.file
        return {
            name: (file.qualified(method.value) or dotted(method.value) or "").rpartition(".")[2]
            for method, name in registrations(self.node)
        }

    @property
    def is_forced(self) -> bool:
        """Whether it is registered over any class of the same name."""
        calls = (self.info.file.parent(method) for method, _ in registrations(self.node))
        flags = (keyword(call, "force", 1) for call in calls if isinstance(call, ast.Call))
        return any(getattr(flag, "value", flag) for flag in flags)

    def descends_from(self, other: "OwnClass") -> bool:
        return other.info in self.lineage

    def with_mixins(self) -> list[ClassInfo]:
        """The class, and those of its ancestors that override nothing until they are mixed in."""
        plain = (one for one in self.lineage[1:] if not _has_library_base(one))
        return [self.info, *plain]

    def method(self, name: str) -> ast.FunctionDef | None:
        return next((one.methods[name] for one in self.lineage if name in one.methods), None)

    def defined(self) -> set[str]:
        """The methods and attributes that the project gives it."""
        return {name for one in self.lineage for name, _ in members(one.node)} | {
            use.attr
            for one in self.lineage
            for use in self_uses(one.node)
            if isinstance(use.ctx, ast.Store) and dotted(use.value) == "self"
        }


def _has_library_base(info: ClassInfo) -> bool:
    return any((info.file.qualified(base) or "").startswith("mm") for base in info.node.bases)


def members(node: ast.ClassDef) -> Iterator[tuple[str, ast.stmt]]:
    for one in node.body:
        if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef):
            yield one.name, one
        elif isinstance(one, ast.Assign | ast.AnnAssign):
            target = one.targets[0] if isinstance(one, ast.Assign) else one.target
            yield dotted(target) or "", one


def is_super(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func) == "super"


def self_uses(within: ast.AST) -> Iterator[ast.Attribute]:
    """Each `self.name` and `super().name`."""
    for node in ast.walk(within):
        if isinstance(node, ast.Attribute) and (
            dotted(node.value) == "self" or is_super(node.value)
        ):
            yield node


def parameters(function: ast.FunctionDef) -> list[str]:
    return [one.arg for one in (*function.args.args, *function.args.kwonlyargs)]


def own_classes(context: Context, file: PythonFile | None = None) -> list[OwnClass]:
    """The project's classes, or those of one file."""
    index = context.classes
    files = [file] if file else [f for f in context.python_files("class") if not is_added(f.path)]
    # Also those inside functions, which the index leaves out.
    infos = [ClassInfo(one, node) for one in files for node in one.nodes(ast.ClassDef)]
    return [_traced(index, info) for info in infos]


def classes_by_type(context: Context) -> dict[str, OwnClass]:
    return {name: own for own in own_classes(context) for name in own.registered}


def _traced(index: ClassIndex, info: ClassInfo) -> OwnClass:
    lineage = tuple(
        one for one in index.lineage(info) if one is info or not is_added(one.file.path)
    )
    inside = {one.qualified for one in lineage}
    outside = (base for one in lineage for base in index.bases(one) if base not in inside)
    return OwnClass(info, lineage, tuple(dict.fromkeys(outside)))
