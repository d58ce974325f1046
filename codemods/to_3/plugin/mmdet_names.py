import ast
import re

from codemods.mmdet.imports import is_module, mmdet_uses
from codemods.mmdet.mmdet_names import (
    BUILDERS,
    ELSEWHERE,
    NEEDLESS,
    REGISTRIES,
    SUPPORTED,
    all_named,
    stock_name,
)
from codemods.shared.pruning import importers
from codemods.shared.renaming import unbound_names
from codemods.shared.support import add_support
from codemods.to_3.plugin_code import PLUGIN, is_old
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety


class MmdetNames(PythonCodemod):
    """Import mmdet's registries, builders and helpers from where 3.3 has them.

    `BACKBONES`, `HEADS` and the like become `MODELS`, `PIPELINES` becomes `TRANSFORMS`, and
    `build_loss(cfg)` becomes `MODELS.build(cfg)`. Functions whose 3.x namesakes take or return
    something else, such as `inference_detector`, come from small support modules.
    """

    id = "mmdet-names"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            """
            from mmdet.core import multi_apply
            from mmdet.models.builder import NECKS, build_loss
            from mmdet.models.necks import FPN


            @NECKS.register_module
            class Neck(FPN):
                def run(self, cfg, maps):
                    return multi_apply(build_loss(cfg), maps)
            """,
            """
            from mmdet.models.necks import FPN
            from mmdet.models.utils import multi_apply
            from mmdet.registry import MODELS


            @MODELS.register_module()
            class Neck(FPN):
                def run(self, cfg, maps):
                    return multi_apply(MODELS.build(cfg), maps)
            """,
            path="neck.py",
        ),
        Example(
            "from mmdet.core import imshow_gt_det_bboxes\n",
            path="draw.py",
            findings=(Safety.MANUAL,),
        ),
        Example(
            "from mmdet.core import bbox_scale\n\nbbox_scale(boxes)\n",
            path="scale.py",
            findings=(Safety.MANUAL,),
        ),
        Example("from mmdet.apis import inference_detector\nimport mmengine\n", path="new.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files("mmdet"):
            if context.selected(file.path) and is_old(context, file):
                context.edit(file.path, _expand_stars)
                # While the old imports still show where mmdet's belong.
                context.edit(file.path, lambda file: _require_registries(file, context))
                context.edit(file.path, lambda file: self.visit(file, context))

    def visit(self, file: PythonFile, context: Context) -> None:
        for node, name in mmdet_uses(file):
            bare = name.rpartition(".")[2]
            if name.startswith("mmdet.registry"):
                continue
            if bare in REGISTRIES:
                _registry(file, context, node, name)
            elif bare in BUILDERS:
                _builder(file, context, node, name)
            elif stock_name(name):
                _move(file, context, node, name)
            elif isinstance(node, ast.alias) and _is_gone_module(name) and _only_holds(file, name):
                file.drop_import(node)
            elif isinstance(node, ast.alias) and name.startswith("mmdet.core."):
                _report(file, context, node, name)


def _is_gone_module(name: str) -> bool:
    gone = name.startswith(("mmdet.core", "mmdet.datasets.pipelines")) or name.endswith(".builder")
    return gone and is_module(name)


def _only_holds(file: PythonFile, name: str) -> bool:
    """A function of 1.x, or of a patched mmdet, is spelled like a module but used as none."""
    return all(isinstance(file.parent(use), ast.Attribute) for use in file.references(name))


def _references(file: PythonFile, node: ast.AST, name: str) -> list[ast.expr]:
    if isinstance(node, ast.Attribute):
        return [node]
    return [use for use in file.references(name) if isinstance(use, ast.Name)]


def _is_reexport(file: PythonFile, context: Context, alias: ast.AST) -> bool:
    """Whether other files may take this imported name from `file`."""
    if not isinstance(alias, ast.alias):
        return False
    taken = {one.name for _, aliases in importers(context, file.path) for one in aliases}
    return file.path.endswith("__init__.py") or (alias.asname or alias.name) in taken


def _registry(file: PythonFile, context: Context, node: ast.AST, name: str) -> None:
    bare = name.rpartition(".")[2]
    new = f"mmdet.registry.{REGISTRIES[bare]}"
    keeps_name = isinstance(node, ast.alias) and (
        REGISTRIES[bare] == bare or bool(node.asname) or _is_reexport(file, context, node)
    )
    for use in _references(file, node, name):
        if not keeps_name:
            file.replace(use, _require(file, new))
        method = file.parent(use)
        is_bare = isinstance(method, ast.Attribute) and method.attr == "register_module"
        if is_bare and method in getattr(file.parent(method or use), "decorator_list", ()):
            end = file.span(method)[1]  # type: ignore[arg-type]
            file.splice(end, end, "()")
    if isinstance(node, ast.alias):
        file.move_import(node, new) if keeps_name else file.drop_import(node)


def _require(file: PythonFile, registry: str) -> str:
    """A 2.x `MODELS` that is being moved in this same edit keeps its name."""
    bare = registry.rpartition(".")[2]
    bound = file.bindings().get(bare) or ""
    return bare if bound.startswith("mmdet.") else file.require(registry)


def _builder(file: PythonFile, context: Context, node: ast.AST, name: str) -> None:
    registry = f"mmdet.registry.{BUILDERS[name.rpartition('.')[2]]}"
    uses = _references(file, node, name)
    for use in uses:
        build, call = f"{_require(file, registry)}.build", file.parent(use)
        if not isinstance(call, ast.Call) or call.func is not use:
            file.replace(use, build)
            continue
        if len(call.args) == 1 and not call.keywords and "\n" not in file.code(call.args[0]):
            room = file.style.width - call.col_offset
            arguments = [file.code(call.args[0])]
            file.replace(call, file.style.bracketed(build, arguments, file.indent(call), room))
            continue
        with file.edit_call(call) as edit:
            edit.rename(build)
            if name.endswith("build_dataset") and len(call.args) > 1:
                edit.name_positionals(["default_args"], start=1)
            elif name.endswith("build_detector"):
                given = dict(zip(("train_cfg", "test_cfg"), call.args[1:], strict=False))
                given |= {str(one.arg): one.value for one in call.keywords if one.arg != "cfg"}
                edit.name_positionals(["train_cfg", "test_cfg"], start=1)
                for key in given:
                    edit.remove(key)
                if items := [f"{k}={file.code(v)}" for k, v in given.items()]:
                    edit.set("default_args", f"dict({', '.join(items)})")
    if isinstance(node, ast.alias):
        file.drop_import(node)
        if not uses and _is_reexport(file, context, node):
            local = node.asname or node.name
            file.insert_after(file.statement(node), f"{local} = {_require(file, registry)}.build")


def _target(context: Context, name: str) -> str | None:
    module, _, bare = name.rpartition(".")
    found = stock_name(name)
    if bare in SUPPORTED:
        return f"{add_support(context, SUPPORTED[bare])}.{bare}"
    if found and module in found.still:
        return name
    return ELSEWHERE.get(bare) or (found.new if found else None)


def _move(file: PythonFile, context: Context, node: ast.AST, name: str) -> None:
    target = _target(context, name)
    if target is None:
        is_needless = name.rpartition(".")[2] in NEEDLESS and not file.references(name)
        if isinstance(node, ast.alias) and is_needless:
            file.drop_import(node)
        else:
            _report(file, context, node, name)
    elif target != name and isinstance(node, ast.alias):
        file.move_import(node, target)
    elif target != name and isinstance(node, ast.Attribute):
        file.replace(node, file.require(target))


def _require_registries(file: PythonFile, context: Context) -> None:
    for node, name in mmdet_uses(file):
        bare = name.rpartition(".")[2]
        new = REGISTRIES.get(bare) or BUILDERS.get(bare)
        is_renamed = (
            new and not getattr(node, "asname", None) and not _is_reexport(file, context, node)
        )
        if is_renamed and new not in file.bindings() and _references(file, node, name):
            file.require(f"mmdet.registry.{new}")


def _expand_stars(file: PythonFile) -> None:
    """Import by name what the file took from a star."""
    stars = [(a, name[:-2]) for a, name in file.imported() if re.fullmatch(r"mmdet\..*\*", name)]
    for alias, module in stars:
        used = [
            n for n in unbound_names(file) if any(o.home.startswith(module) for o in all_named(n))
        ]
        if used:
            file.replace(alias, ", ".join(used))
        elif _is_gone_module(module):
            file.drop_import(alias)


def _report(file: PythonFile, context: Context, node: ast.AST, name: str) -> None:
    fix = "this import fails on mmdet 3: rewrite the code that uses it, or copy it from 2.x"
    context.report(Safety.MANUAL, file.path, node, f"{name} has no equal in mmdet 3.3", fix)
