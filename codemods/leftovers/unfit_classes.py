import ast

from codemods.mmdet.imports import OTHER_TOOLBOXES
from codemods.mmdet.release import registrations
from codemods.mmdet.target import target_of
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety, Shape, dotted, keyword

REGISTRIES = {
    "MODELS": "models",
    "TASK_UTILS": "models",
    "DATASETS": "datasets",
    "TRANSFORMS": "transforms",
    "HOOKS": "hooks",
}
#: What 2.x's datasets and loading steps gave to a pipeline, and 3.x's do not.
OLD_RESULTS = {"img_info", "ann_info", "gt_labels", "bbox_fields", "mask_fields", "img_fields"}
_SHARED = """
    from mmdet.registry import MODELS
    from mmseg.{} import MODELS as SEGMENTERS


    @SEGMENTERS.register_module()
    @MODELS.register_module()
    class TileNet:
        pass
    """
_CLASS = """
    from mmdet.registry import {0}


    @{0}.register_module({1})
    class {2}:
        def __call__(self, results):
            return results['{3}']
    """


def _example(*parts: str, findings: int = 0) -> Example:
    found = (Safety.MANUAL,) * findings
    return Example(_CLASS.format(*parts), path="parts.py", findings=found)


class UnfitClasses(OwnCodeCodemod):
    """Name a class that takes a registered name, and a transform that reads keys of 2.x.

    The first fails on import. The second fails on the first sample, or silently passes boxes over.
    Also a class that registers with the 0.x release of another toolbox, which needs mmcv 1.
    """

    id = "unfit-classes"
    version = "3.0"
    safety = Safety.MANUAL
    shapes = (Shape.PLUGIN,)
    triggers = ("register_module",)
    examples = (
        _example("MODELS", "", "CSPNeXt", "img", findings=1),
        _example("MODELS", "force=True", "CSPNeXt", "img"),
        Example(_SHARED.format("models.builder"), path="net.py", findings=(Safety.MANUAL,)),
        Example(_SHARED.format("registry"), path="net.py"),
        _example("TRANSFORMS", "", "Slide", "gt_labels", findings=1),
        _example("TRANSFORMS", "", "Slide", "gt_bboxes_labels"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        target = target_of(context)
        for node in file.nodes(ast.ClassDef):
            for method, name in registrations(node):
                module, _, registry = (file.qualified(method.value) or "").rpartition(".")
                group = REGISTRIES.get(registry) if module == "mmdet.registry" else None
                call = file.parent(method)
                is_forced = isinstance(call, ast.Call) and keyword(call, "force", 1)
                # The names of mmcv and mmengine are in a parent registry, and may be shadowed.
                is_taken = group and name in target.registered[group] and not is_forced
                if is_taken and f"mmdet.{name}" in target.calls:
                    message = f"{target.title} already registers a `{name}`"
                    context.report(Safety.MANUAL, file.path, node, message, "give it another name")
                if group and (toolbox := _other_toolbox(file, node)):
                    message = f"`{name}` is only registered if {toolbox} 0.x imports"
                    fix = f"register it with mmdet alone, or port this file to {toolbox} 1.x"
                    context.report(Safety.MANUAL, file.path, node, message, fix)
                if group == "transforms" and (key := _old_key(file, node)):
                    message = f"a 3.x pipeline has no `{key.value!s}`"
                    context.report(Safety.MANUAL, file.path, key, message, "use its 3.x key")


def _other_toolbox(file: PythonFile, node: ast.ClassDef) -> str | None:
    with_stand_in = {dotted(one.targets[0]) for one in file.nodes(ast.Assign)}
    used = (method.value for method, _ in registrations(node))
    registries = (file.qualified(one) or "" for one in used if dotted(one) not in with_stand_in)
    packages = {name.partition(".")[0] for name in registries if ".registry." not in name}
    return min(packages & {*OTHER_TOOLBOXES} - {"mmrotate"}, default=None)


def _old_key(file: PythonFile, transform: ast.ClassDef) -> ast.Constant | None:
    """A decorator may well translate the keys, so only a bare method counts."""
    for method in file.nodes(ast.FunctionDef, transform):
        if method.name in ("__call__", "transform") and not method.decorator_list:
            given = [one.arg for one in method.args.args[1:2]]
            for node in file.nodes(ast.Constant, method):
                match file.parent(node):
                    case ast.Subscript(owner, ctx=ast.Load()) | ast.Call(
                        ast.Attribute(owner, "get")
                    ):
                        if node.value in OLD_RESULTS and dotted(owner) in given:
                            return node
    return None
