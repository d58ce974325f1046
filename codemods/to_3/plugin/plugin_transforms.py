import ast

from codemods.shared.support import use_support
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin.transforms import strings
from codemods.to_3.plugin_code import OwnClass, own_classes, parameters
from migrate.api import Context, Example, PythonFile, Safety, last_name

#: Keys that 3.x renamed, dropped, or fills with another kind of value.
CHANGED = {
    *("gt_bboxes", "gt_labels", "gt_masks", "gt_bboxes_ignore", "gt_semantic_seg"),
    *("img_fields", "bbox_fields", "mask_fields", "seg_fields", "filename", "ori_filename"),
    *("img_shape", "ori_shape", "pad_shape", "scale_factor", "img_info", "img_prefix"),
}
_TRANSFORM = """
    from mmdet.datasets import PIPELINES
    {}

    @PIPELINES.register_module()
    class Shrink:
        {}def __call__(self, results):
            results['{}'] *= 0.5
            return results
    """


class Transforms(ClassCodemod):
    """Show a transform the `results` that it was written for.

    In 3.x there is no `bbox_fields` or `gt_labels`, boxes are objects that include crowd boxes,
    and shapes have two items. A transform that touches any of that gets `@old_results`, which
    converts on the way in and out. One that only works on the image or its own keys is left alone.
    """

    id = "plugin-transforms"
    triggers = ("__call__",)
    examples = (
        Example(
            _TRANSFORM.format("", "", "gt_bboxes"),
            _TRANSFORM.format(
                "\n    from mmdet_compat.transforms import old_results\n",
                "@old_results\n        ",
                "gt_bboxes",
            ),
            path="shrink.py",
        ),
        Example(_TRANSFORM.format("", "", "img"), path="shrink.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        method = own.info.methods.get("__call__")
        if not method or "old_results" in map(last_name, method.decorator_list):
            return
        users = [
            one
            for one in own_classes(context)
            if "PIPELINES" in one.registered.values() and one.descends_from(own)
        ]
        keys = {key for one in users for key in strings(one)}
        if users and (keys & CHANGED or _has_unseen_keys(file, own, method)):
            decorator = f"@{use_support(context, file, 'transforms.old_results')}\n"
            start = file.line_start(method.lineno)
            file.splice(start, start, file.indent(method) + decorator)
            if keys & {"img_info", "img_prefix", "ori_filename"}:
                message = "`img_prefix` is now empty, and the file names hold the whole path"
                fix = "check any path that this transform derives from them"
                context.report(Safety.REVIEW, file.path, method, message, fix)


def _has_unseen_keys(file: PythonFile, own: OwnClass, method: ast.FunctionDef) -> bool:
    """Whether `results` is indexed by a variable, or handed to code outside the class."""
    holders = [(method, name) for name in parameters(method)[1:2]]
    for function, name in holders:
        for use in file.nodes(ast.Name, function):
            match file.parent(use) if use.id == name else None:
                case ast.Subscript(slice=key) if not isinstance(key, ast.Constant):
                    return True
                case ast.Call(ast.Attribute(ast.Name("self"), called), arguments):
                    helper = own.info.methods.get(called)
                    if not helper or helper.decorator_list:
                        return True
                    taken = parameters(helper)[1:][arguments.index(use) :][:1]
                    holders += [(helper, one) for one in taken if (helper, one) not in holders]
                case ast.Call() | ast.For() | ast.keyword() | ast.comprehension():
                    return True
                case ast.Attribute(attr="items" | "keys" | "values"):
                    return True
    return False
