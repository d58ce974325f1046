import ast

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
    """

    id = "unfit-classes"
    version = "3.0"
    safety = Safety.MANUAL
    shapes = (Shape.PLUGIN,)
    triggers = ("register_module",)
    examples = (
        _example("MODELS", "", "CSPNeXt", "img", findings=1),
        _example("MODELS", "force=True", "CSPNeXt", "img"),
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
                if group == "transforms" and (key := _old_key(file, node)):
                    message = f"a 3.x pipeline has no `{key.value!s}`"
                    context.report(Safety.MANUAL, file.path, key, message, "use its 3.x key")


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
