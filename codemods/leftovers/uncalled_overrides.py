import ast
from collections.abc import Iterator

from codemods.mmdet.imports import is_added, is_carried, other_toolbox
from codemods.mmdet.methods import OLD_CALLS, RENAMED, SERVED, SIDELINES
from codemods.mmdet.mmdet_names import stock_name
from codemods.to_3.plugin_code import PLUGIN, OwnClass, members, own_classes, parameters, self_uses
from migrate.api import Codemod, Context, Example, PythonFile, Safety, dotted

_OLD_PARAMETERS = {"img_metas", "gt_bboxes", "gt_labels", "gt_bboxes_list", "bbox_targets"}
_GONE_FROM_OBJECTS = {*OLD_CALLS, "forward_dummy", "get_ann_info", "data_infos"}
_HEAD = """
    from mmdet.models import RetinaHead
    from mmdet.registry import MODELS


    @MODELS.register_module()
    class ThinHead(RetinaHead):
        def {}:
            pass
    """


class UncalledOverrides(Codemod):
    """Report every override that its 3.x parent would never call, and every use of what is gone.

    Such code raises no error: the model just trains and predicts as its parent does. This runs
    after the other codemods, so it sees what they left, what was skipped, and what was ported by
    hand. It changes nothing.
    """

    id = "uncalled-overrides"
    version = "3.0"
    shapes = PLUGIN
    safety = Safety.MANUAL
    examples = (
        Example(_HEAD.format("_get_bboxes_single(self)"), path="h.py", findings=(Safety.MANUAL,)),
        Example(_HEAD.format("loss(self, img_metas)"), path="h.py", findings=(Safety.MANUAL,)),
        Example(_HEAD.format("loss(self, x, batch_data_samples)"), path="h.py"),
        Example(
            "from mmdet.datasets import CocoDataset\n\nCocoDataset.CLASSES = ('nut',)\n",
            path="patch.py",
            findings=(Safety.MANUAL,),
        ),
        Example(
            "import mmdet\n\nmodel.forward = model.forward_dummy\n",
            path="flops.py",
            findings=(Safety.MANUAL,),
        ),
    )

    def run(self, context: Context) -> None:
        classes = own_classes(context)
        for own in classes:
            if _runs_on_stock(context, own.info.file):
                for node, name, parent in _uncalled(own, classes):
                    minor = name in SIDELINES
                    message = f"3.3's {parent} never calls {own.info.name}.{name} as 2.x did"
                    fix = (
                        "rewrite it for mmdet 3; in a 2.x project, `carry-mmdet2` keeps it working"
                    )
                    fix = "port it if you use it, or delete it" if minor else fix
                    safety = Safety.REVIEW if minor else Safety.MANUAL
                    context.report(safety, own.info.file.path, node, message, fix)
        for file in context.python_files("mmdet"):
            if _runs_on_stock(context, file):
                _report_patches(context, file)
        defined = {name for own in classes for name in own.defined()}
        for file in context.python_files(*_GONE_FROM_OBJECTS):
            if _runs_on_stock(context, file) and "mmdet" in file.text and not is_carried(file):
                for use in file.nodes(ast.Attribute):
                    if use.attr in _GONE_FROM_OBJECTS - defined and not _is_served(file, use):
                        message = f"mmdet 3's models and datasets have no {use.attr}"
                        fix = "use `loss`, `predict`, `_forward` or `get_data_info`"
                        context.report(Safety.MANUAL, file.path, use, message, fix)


def _runs_on_stock(context: Context, file: PythonFile) -> bool:
    elsewhere = is_added(file.path) or other_toolbox(file)
    return context.selected(file.path) and not elsewhere


def _report_patches(context: Context, file: PythonFile) -> None:
    for use in file.nodes(ast.Attribute):
        holder = stock_name(file.qualified(use.value) or "") if type(use.ctx) is ast.Store else None
        if holder and use.attr in holder.gone | holder.reshaped:
            message = f"this replaces {holder.name}.{use.attr}, which 3.3 does not use as 2.x did"
            fix = "make it a subclass before migrating, or rewrite it for mmdet 3"
            context.report(Safety.MANUAL, file.path, use, message, fix)


def _is_served(file: PythonFile, use: ast.Attribute) -> bool:
    return use.attr in SERVED["CustomDataset"] and use in self_uses(file.statement(use))


def _uncalled(own: OwnClass, classes: list[OwnClass]) -> Iterator[tuple[ast.stmt, str, str]]:
    family = [one for one in classes if own.info in one.lineage or one.info in own.lineage]
    called = {
        use.attr
        for one in family
        for use in self_uses(one.node)
        if dotted(use.value) == "self" and isinstance(use.ctx, ast.Load)
    }
    for base in own.outside:
        parent, gone, reshaped = base.rpartition(".")[2], frozenset[str](), frozenset[str]()
        is_supported = base.startswith("mmdet_compat.datasets")
        if is_supported or (
            base.startswith("mmdet.") and parent in ("CustomDataset", "BaseDetDataset")
        ):
            base = "mmdet.datasets.CocoDataset"
        if found := stock_name(base):
            gone, reshaped = found.gone, found.reshaped
            gone -= SERVED[parent] if is_supported else set()
        elif base.startswith("mmengine.") and parent.endswith("Hook"):
            gone = frozenset(RENAMED) - {"before_run"}
        for name, member in (pair for one in own.with_mixins() for pair in members(one.node)):
            is_old = isinstance(member, ast.FunctionDef) and _OLD_PARAMETERS & {*parameters(member)}
            if (name in gone and name not in called) or (name in reshaped and is_old):
                yield (member if member in own.node.body else own.node), name, parent
