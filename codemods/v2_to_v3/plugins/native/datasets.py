import ast
from typing import Any

from codemods.common.support import add_support
from codemods.v2_to_v3.plugins.native.base import ClassCodemod
from codemods.v2_to_v3.plugins.own_code import (
    PLUGIN,
    OwnClass,
    members,
    own_classes,
    parameters,
    self_uses,
)
from codemods.v2_to_v3.plugins.settings import add_custom_import
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    PythonFile,
    Safety,
    clone,
    dotted,
    typed_dicts,
)

_CUSTOM = {
    *("__init__", "load_annotations", "get_ann_info", "_filter_imgs", "pre_pipeline", "evaluate"),
    *("data_infos", "img_prefix", "seg_prefix", "filter_empty_gt", "format_results"),
}
#: The 2.x members that the support module's classes of these names still call or offer.
SERVED = {
    "CustomDataset": _CUSTOM,
    "CocoDataset": _CUSTOM | {"_parse_ann_info", "img_ids", "coco"},
}
_OLD_ARGUMENTS = {"classes", "img_prefix", "seg_prefix", "filter_empty_gt", "file_client_args"}
_META = {"CLASSES": "classes", "PALETTE": "palette"}
_LOOP_KEYS = ("interval", "start", "dynamic_intervals", "by_epoch", "save_best", "rule")
_HOOK_KEYS = ("tmpdir", "gpu_collect", "broadcast_bn_buffer", "greater_keys", "less_keys")
_TRAYS = """
    from mmdet.datasets import DATASETS, CocoDataset


    @DATASETS.register_module()
    class Trays(CocoDataset):
        def evaluate(self, results, **options):
            return dict(found=len(results))
    """


def is_dataset(own: OwnClass) -> bool:
    return any(name.startswith("mmdet") and name.endswith("Dataset") for name in own.outside)


def unserved_construction(own: OwnClass) -> ast.FunctionDef | None:
    """A constructor that 3.x's arguments do not fit, or that edits the list after loading it."""
    constructor = own.info.methods.get("__init__")
    if constructor is None:
        return None
    names = {getattr(node, "arg", None) for node in ast.walk(constructor)}
    names |= {node.value for node in ast.walk(constructor) if isinstance(node, ast.Constant)}
    edits = any(use.attr == "data_infos" for use in self_uses(constructor))
    fits = constructor.args.kwarg and names.isdisjoint(_OLD_ARGUMENTS) and not edits
    return None if fits and "self" in parameters(constructor) else constructor


class Datasets(ClassCodemod):
    """Give a dataset `METAINFO`, and a parent that still calls its 2.x methods.

    3.x never calls `load_annotations`, `get_ann_info`, `_parse_ann_info` or `_filter_imgs`, and
    renaming them loses the boxes. A class that has one of them inherits from the support module
    `datasets`, whose classes are 3.x datasets that build their data list with those methods.
    """

    id = "plugin-datasets"
    triggers = ("Dataset",)
    examples = (
        Example(
            """
            from mmdet.datasets import CocoDataset


            class Trays(CocoDataset):
                CLASSES = ('bolt', 'nut')

                def load_annotations(self, ann_file):
                    return read(ann_file, self.CLASSES)
            """,
            """
            from mmdet_compat.datasets import CocoDataset


            class Trays(CocoDataset):
                METAINFO = dict(classes=('bolt', 'nut'))

                def load_annotations(self, ann_file):
                    return read(ann_file, self.metainfo['classes'])
            """,
            path="trays.py",
        ),
        Example("class Trays(torch.utils.data.Dataset):\n    CLASSES = ()\n", path="trays.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        if not is_dataset(own):
            return
        _metainfo(own, file)
        family = [one for one in own_classes(context) if _descends(one, own)]
        touched = {name for one in family for name, _ in members(one.node)}
        touched |= {use.attr for one in family for use in self_uses(one.node)}
        for alias, name in file.imported():
            is_parent = name.startswith("mmdet.") and name in map(file.qualified, own.node.bases)
            if is_parent and alias.name == "CocoDataset" and touched & SERVED[alias.name]:
                file.move_import(alias, f"{add_support(context, 'datasets')}.{alias.name}")


def _descends(child: OwnClass, parent: OwnClass) -> bool:
    return parent.info.qualified in [one.qualified for one in child.lineage]


def _metainfo(own: OwnClass, file: PythonFile) -> None:
    stated = {name: one for name, one in members(own.node) if name in _META}
    values = {
        n: one.value for n, one in stated.items() if isinstance(one, ast.Assign | ast.AnnAssign)
    }
    in_body = [
        n for one in own.node.body if not isinstance(one, ast.FunctionDef) for n in ast.walk(one)
    ]
    reread = any(
        isinstance(n, ast.Name) and n.id in _META and type(n.ctx) is ast.Load for n in in_body
    )
    if stated and not any(name == "METAINFO" for name, _ in members(own.node)):
        *others, last = stated.values()
        items = [f"{_META[n]}={n if reread else file.code(v)}" for n, v in values.items() if v]
        if "CLASSES" not in stated:
            items.insert(0, f"{file.code(own.node.bases[0])}.METAINFO")
        room = file.style.width - len(file.indent(last))
        code = file.style.bracketed("METAINFO = dict", items, file.indent(last), room)
        if reread:
            file.insert_after(last, f"METAINFO = dict({', '.join(items)})")
        else:
            file.replace(last, code)
            for one in others:
                file.remove(one)
    for use in file.nodes(ast.Attribute, own.node):
        holder = dotted(use.value)
        if use.attr in _META and holder:
            stored = "_metainfo" if isinstance(use.ctx, ast.Store) else "metainfo"
            section = stored if holder == "self" else "METAINFO"
            file.replace(use, file.style.adapt(f"{holder}.{section}['{_META[use.attr]}']"))


class DatasetEvaluation(ConfigCodemod):
    """Score a dataset that has its own `evaluate`, or `CustomDataset`'s, with that method.

    3.x never calls it. `DatasetMetric`, a support module, hands it the results in their 2.x form
    and the options that stood in `evaluation`.
    """

    id = "dataset-evaluation"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            """
            data = dict(val=dict(type='Trays', ann_file='val.json', pipeline=[]))
            evaluation = dict(interval=2, metric='found')
            """,
            """
            data = dict(val=dict(type='Trays', ann_file='val.json', pipeline=[]))
            evaluation = dict(interval=2)
            val_evaluator = dict(type='DatasetMetric', metric='found')
            custom_imports = dict(imports=['mmdet_compat.evaluation'])
            """,
            path="configs/trays.py",
            given={"trays.py": _TRAYS},
        ),
        Example("data = dict(val=dict(type='CocoDataset'))\n", path="configs/coco.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        stated = config.get("evaluation") or config.whole.get("evaluation") or {}
        options = {key: stated[key] for key in stated if key not in (*_LOOP_KEYS, *_HOOK_KEYS)}
        present = [split for split in ("val", "test") if config.has(f"data.{split}")]
        splits = [one for one in present if _scores_itself(config, context, one, options)]
        for split in (split for split in splits if not config.has(f"{split}_evaluator")):
            evaluator = dict(type="DatasetMetric", **clone(options))
            config.put(f"{split}_evaluator", evaluator, like=config.key("evaluation"))
            add_custom_import(config, context, "evaluation")
        for key in options if splits and splits == present else ():
            config.take(f"evaluation.{key}")


def _scores_itself(config: Config, context: Context, split: str, options: dict[str, Any]) -> bool:
    section, datasets = config.find(f"data.{split}"), context.fact(_datasets_by_type)
    for part in typed_dicts(section):
        own = datasets.get(part["type"])
        is_single = part is section and not isinstance(part.get("ann_file"), list | tuple)
        if own and own.method("evaluate") and not is_single:
            message = f"{own.info.name}.evaluate is not called for a split of several datasets"
            config.report(Safety.MANUAL, part, message, "test each of them with its own config")
        elif own and is_single:
            # VOCMetric would count each box one pixel larger than CustomDataset did.
            is_custom = any(name.endswith(".CustomDataset") for name in own.outside)
            is_plain = options.get("metric", "mAP") in ("mAP", ["mAP"])
            return bool(own.method("evaluate")) or (is_custom and is_plain)
    return False


def _datasets_by_type(context: Context) -> dict[str, OwnClass]:
    datasets = filter(is_dataset, own_classes(context))
    return {name: own for own in datasets for name in own.registered}
