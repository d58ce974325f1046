"""Why a piece of a plugin cannot be rewritten for stock mmdet 3, if it cannot."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from codemods.mmdet.imports import mmdet_uses
from codemods.mmdet.methods import OLD_CALLS, SERVED, SIDELINES
from codemods.mmdet.mmcv_names import SUPPORTED
from codemods.mmdet.mmdet_names import StockName, has_successor, stock_name
from codemods.to_3.plugin.apex import is_apex_part
from codemods.to_3.plugin.datasets import unserved_construction
from codemods.to_3.plugin.detectors import only_wraps
from codemods.to_3.plugin.training_functions import is_stock_copy, runner_calls, training_functions
from codemods.to_3.plugin.transforms import unserved_key
from codemods.to_3.plugin_code import OwnClass, members, self_uses
from migrate.api import Context, PythonFile, dotted, last_name


class Side(Enum):
    MODEL = "model"
    """The detector needs 2.x; loaders, runner and metrics can be 3.3's."""
    DATA_OR_TRAINING = "data or training"
    """The data code or the training loop needs it too."""


@dataclass(frozen=True)
class Reason:
    side: Side
    path: str
    line: int
    text: str


#: What is registered here is called with other arguments in 3.x.
OLD_PROTOCOLS = {"HEADS", "DETECTORS", "BBOX_ASSIGNERS", "BBOX_SAMPLERS", "MATCH_COST"}
OLD_BUILDERS = {"build_assigner", "build_sampler", "build_head", "build_match_cost"}
STEPS = {"train_step", "val_step", "_parse_losses"}
DATA_PROTOCOL = {"__getitem__", "__len__", "__call__", "get_cat_ids"}


def class_reasons(context: Context, own: OwnClass) -> Iterator[Reason]:
    def reason(side: Side, node: ast.stmt | ast.expr, text: str) -> Reason:
        return Reason(side, own.info.file.path, node.lineno, f"{own.info.name} {text}")

    registries = set(own.registered.values())
    for name in sorted(own.mmcv_parents - {"Hook"}):
        # Carrying helps only where the support code for forks has that parent.
        is_served = name in SUPPORTED and name.endswith(("Hook", "Runner", "DataParallel"))
        if is_served and not is_apex_part(context, own):
            yield reason(Side.DATA_OR_TRAINING, own.node, f"extends mmcv's {name}")
    for parent in own.parents:
        side = Side.MODEL if _is_model_part(parent) else Side.DATA_OR_TRAINING
        for node, text in _changed_members(own, parent):
            yield reason(side, node, text)
    if "DETECTORS" in registries or any(p.is_in("models.detectors") for p in own.parents):
        for name in sorted(STEPS & own.info.methods.keys()):
            yield reason(Side.DATA_OR_TRAINING, own.info.methods[name], f"has its own {name}")
    if not own.parents:
        for registry in sorted(registries & OLD_PROTOCOLS):
            yield reason(Side.MODEL, own.node, f"has the 2.x interface of {registry}")
        if "DATASETS" in registries:
            yield reason(Side.DATA_OR_TRAINING, own.node, "is a dataset that yields 2.x batches")
        if "PIPELINES" in registries and (found := unserved_key(own)):
            yield reason(
                Side.DATA_OR_TRAINING, own.node, f"works on {found}, which 3.x pipelines lack"
            )
    if registries & {"MODELS", "BACKBONES", "NECKS", *OLD_PROTOCOLS} and not only_wraps(own):
        for call in own.info.file.calls_named(*OLD_CALLS, within=own.node):
            yield reason(Side.MODEL, call, f"calls {last_name(call.func)}")
        for name in sorted(OLD_CALLS & own.info.methods.keys()) if not own.parents else ():
            yield reason(Side.MODEL, own.info.methods[name], f"defines {name}")


def file_reasons(context: Context, file: PythonFile, has_model_code: bool) -> Iterator[Reason]:
    for function in training_functions(file):
        if not is_stock_copy(context, file, function.name):
            text = f"its {function.name} sets up mmcv's runner, and is not a copy of mmdet's"
            yield Reason(Side.DATA_OR_TRAINING, file.path, function.lineno, text)
    for call in runner_calls(file):
        if not file.enclosing(call, ast.FunctionDef):
            yield Reason(Side.DATA_OR_TRAINING, file.path, call.lineno, "it sets up mmcv's runner")
    for use, name in lacking_names(file):
        line, bare = getattr(use, "lineno", 1), name.rpartition(".")[2]
        found = stock_name(name)
        if found and found.is_in("datasets") and not _is_script(file):
            yield Reason(Side.DATA_OR_TRAINING, file.path, line, f"it uses 2.x's {bare}")
        elif has_model_code:
            yield Reason(Side.MODEL, file.path, line, f"it uses 2.x's {bare}")


def lacking_names(file: PythonFile) -> list[tuple[ast.AST, str]]:
    """What a file takes from mmdet 2.x that 3.3 has no equal of."""
    if training_functions(file):  # it is replaced, or it takes the whole project to carried code
        return []
    return [
        (use, name)
        for use, name in mmdet_uses(file)
        if stock_name(name)
        if not has_successor(name) or name.rpartition(".")[2] in OLD_BUILDERS
    ]


def _is_script(file: PythonFile) -> bool:
    has_main = any(text.value == "__main__" for text in file.nodes(ast.Constant))
    return has_main or not file.nodes(ast.FunctionDef)


def _is_model_part(parent: StockName) -> bool:
    return parent.is_in("models", "core") and not parent.is_in(
        "core.hook", "core.evaluation", "core.utils.dist_utils"
    )


def _changed_members(own: OwnClass, parent: StockName) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
    is_dataset = parent.is_in("datasets") and parent.name.endswith("Dataset")
    is_wrapper = parent.is_in("datasets.dataset_wrappers")
    if parent.is_in("utils") and parent.new and not (parent.gone or parent.reshaped):
        return
    if not _is_model_part(parent) and (is_wrapper or not is_dataset):
        yield own.node, f"extends 2.x's {parent.name}"
        return
    if parent.name == "CustomDataset" and (coco := stock_name("mmdet.datasets.CocoDataset")):
        gone, changed = coco.gone, coco.gone | DATA_PROTOCOL
    elif parent.new is None or parent.restructured:
        yield own.node, f"extends {parent.name}, which 3.3 has removed or restructured"
        return
    else:
        gone = parent.gone
        changed = gone | parent.reshaped | (DATA_PROTOCOL if is_dataset else set())
    changed -= SIDELINES
    if is_dataset:
        changed -= {"CLASSES", "PALETTE", *SERVED.get(parent.name, ())}
        if parent.name in SERVED and (node := unserved_construction(own)):
            yield node, "is constructed from 2.x's arguments"
    elif only_wraps(own):
        changed -= {"forward_train"}
    if parent.is_in("models.detectors"):
        changed = changed - ({"__init__"} if _forwards_arguments(own) else set()) | {"forward"}
    overrides = [
        (name, member if one is own.info else own.node)
        for one in own.with_mixins()
        for name, member in members(one.node)
    ]
    for name, member in overrides:
        if name in changed:
            yield member, f"overrides {parent.name}.{name}"
        elif name in parent.added:
            yield member, f"defines {name}, which has a meaning in 3.3's {parent.name}"
    for use in self_uses(own.node):
        inherited = dotted(use.value) != "self" or use.attr not in own.defined()
        sets_setting = use.attr in gone and isinstance(use.ctx, ast.Store) and not is_dataset
        if use.attr in changed and (inherited or sets_setting) and use.attr != "__init__":
            yield use, f"uses {parent.name}.{use.attr}"


def _forwards_arguments(own: OwnClass) -> bool:
    """`def __init__(self, extra, **kwargs)` fits any parent; a list of 2.x's arguments does not."""
    constructor = own.info.methods.get("__init__")
    if not constructor or not constructor.args.kwarg:
        return False
    names = {one.arg for one in ast.walk(constructor) if isinstance(one, ast.arg | ast.keyword)}
    return "pretrained" not in names
