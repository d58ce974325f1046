"""A plugin's own files and classes: which are still written for 2.x, and what they inherit."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from codemods.mmdet.mmdet_names import StockName, stock_name
from codemods.mmdet.release import registrations
from migrate.api import ClassIndex, ClassInfo, Context, PythonFile, Shape, dotted

CARRIED = "mmdet2"
PLUGIN = (Shape.PLUGIN,)
#: Toolboxes that are built on mmcv 1 or mmdet 2.x, and have their own migrations.
OTHER_TOOLBOXES = ("mmseg", "mmdet3d", "mmtrack", "mmocr", "mmpose", "mmrotate", "mmfewshot")

_OLD = re.compile(
    r"^[ \t]*(?:from|import) +(?:mmcv\.(?:runner|parallel)|mmdet\.core"
    r"|mmdet\.(?:models|datasets)\.(?:builder|pipelines))\b",
    re.M,
)
_NEW = re.compile(
    r"^[ \t]*(?:from|import) +(?:mmengine|mmdet_compat|mmdet2|mmcv\.transforms"
    r"|mmdet\.(?:registry|structures|evaluation|engine|models\.task_modules))\b",
    re.M,
)


def is_added(path: str) -> bool:
    return not {CARRIED, "mmdet_compat"}.isdisjoint(path.split("/"))


def is_carried(file: PythonFile) -> bool:
    return any(CARRIED in name.split(".") for _, name in file.imported())


def other_toolbox(file: PythonFile) -> tuple[ast.alias, str] | None:
    """A backbone that tries to register with several toolboxes still belongs to mmdet."""
    tops = [(alias, name.partition(".")[0]) for alias, name in file.imported()]
    if any(top.startswith("mmdet") for _, top in tops):
        tops = [pair for pair in tops if not file.enclosing(pair[0], ast.Try)]
    return next((pair for pair in tops if pair[1] in OTHER_TOOLBOXES), None)


def old_files(context: Context) -> frozenset[str]:
    """The files written for 2.x. Use it as a fact: the codemods erase the signs."""

    def reads_old(path: str) -> bool:
        text, file = context.read(path) or "", context.python(path)
        if not file or is_added(path) or other_toolbox(file):
            return False
        # `from mmdet.apis import init_detector` reads the same in both series.
        return bool(_OLD.search(text)) or (context.project.reached < 3 and not _NEW.search(text))

    return frozenset(filter(reads_old, context.code_paths()))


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
    files = [file] if file else [f for f in context.python_files("class ") if not is_added(f.path)]
    # Also those inside functions, which the index leaves out.
    infos = [ClassInfo(one, node) for one in files for node in one.nodes(ast.ClassDef)]
    return [_traced(index, info) for info in infos]


def _traced(index: ClassIndex, info: ClassInfo) -> OwnClass:
    lineage = tuple(
        one for one in index.lineage(info) if one is info or not is_added(one.file.path)
    )
    inside = {one.qualified for one in lineage}
    outside = (base for one in lineage for base in index.bases(one) if base not in inside)
    return OwnClass(info, lineage, tuple(dict.fromkeys(outside)))
