"""Which configs need `find_unused_parameters`."""

import ast
import re

from codemods.v1_to_v2.config_keys import is_for_mmengine
from codemods.v1_to_v2.training_code import DISTRIBUTED_WRAPPER, trains
from migrate.api import (
    ClassInfo,
    Config,
    ConfigCodemod,
    Context,
    Example,
    Safety,
    Shape,
    keyword,
    typed_dicts,
)

FLAG = "find_unused_parameters"
_DEPENDS_ON_THE_BATCH = re.compile(
    r"\.(any|numel|sum|nelement)\(\)|\.size\(0\)|\.shape\[0\]|\blen\(|num_pos"
)
_HEAD = """
class Head:
    def loss(self, pred, labels):
        losses = dict(loss_cls=pred.sum())
        if (labels > 0).any():
            losses['loss_bbox'] = pred.mean()
        return losses
"""
_MODEL = "model = dict(type='Detector', bbox_head=dict(type='Head'))\n"


class UnusedParameters(ConfigCodemod):
    """Set `find_unused_parameters` in the configs whose models may leave a parameter unused.

    Otherwise a distributed run stops with "Expected to have finished reduction in the prior
    iteration". It is set where a class in the model skips a loss for some batches. It is also set
    where the fork's old wrapper put up with unused parameters, since then nothing shows whether
    there are any. It costs a walk of the autograd graph each step.
    """

    id = "unused-parameters"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(
            _MODEL,
            f"{_MODEL}# Head.loss skips loss_bbox for some batches\n{FLAG} = True\n",
            path="configs/example.py",
            given={"mmdet/head.py": _HEAD},
            findings=(Safety.SAFE,),
        ),
        Example(
            _MODEL,
            path="configs/example.py",
            given={"mmdet/head.py": _HEAD.replace("(labels > 0).any()", "self.with_reg")},
        ),
        Example(
            f"{_MODEL}{FLAG} = False\n",
            path="configs/example.py",
            given={"mmdet/head.py": _HEAD},
            findings=(Safety.REVIEW,),
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if config.is_fragment or not config.has("model.type") or is_for_mmengine(config):
            return
        parts = list(typed_dicts(config["model"]))
        skipping = context.fact(_classes_that_skip_losses)
        reason = next((skipping[part["type"]] for part in parts if part["type"] in skipping), None)
        if reason is None and context.fact(_had_tolerant_wrapper):
            reason = (
                "the safe setting: the old wrapper allowed unused parameters, so there may be some"
            )
        if reason is None or config.get(FLAG):
            return
        if FLAG in config:
            message = f"{FLAG} is off, although {reason.removeprefix('the safe setting: ')}"
            config.report(Safety.REVIEW, FLAG, message, "turn it on if a distributed run stops")
        elif any(part.get("with_cp") for part in parts):
            message = f"{FLAG} may be needed ({reason}), and cannot be combined with with_cp=True"
            fix = "if a distributed run stops, turn with_cp off and the flag on"
            config.report(Safety.REVIEW, "model", message, fix)
        else:
            config.put(FLAG, True, comment=reason)
            fix = "it costs time each step; remove it if `migrate verify` finds no unused parameter"
            config.report(Safety.SAFE, "model", f"{FLAG} is now on ({reason})", fix)


def _classes_that_skip_losses(context: Context) -> dict[str, str]:
    """The reason, for each class whose own or inherited methods do."""
    classes = context.classes
    skipping = {info: _skipped_losses(info) for info in classes if "loss" in info.file.text}
    reasons = {}
    for info in classes:
        overridden: set[str] = set()
        for owner in classes.lineage(info):
            for method, loss in skipping.get(owner, {}).items():
                if method not in overridden:
                    reasons[info.name] = f"{owner.name}.{method} skips {loss} for some batches"
            methods = owner.methods.items()
            overridden |= {name for name, node in methods if "super(" not in owner.file.code(node)}
    return reasons


def _skipped_losses(info: ClassInfo) -> dict[str, str]:
    """By method: a loss key that only one side of a test of the batch's content writes."""
    found = {}
    for name, method in info.methods.items():
        for choice in info.file.nodes(ast.If, method) if "loss" in info.file.code(method) else ():
            varies = _DEPENDS_ON_THE_BATCH.search(info.file.code(choice.test))
            if varies and (keys := _loss_keys(choice.body) ^ _loss_keys(choice.orelse)):
                found[name] = min(keys)
    return found


def _loss_keys(block: list[ast.stmt]) -> set[str]:
    keys = set()
    for node in (node for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            keys |= set(re.findall(r"'([\w.{}]*loss[\w.{}]*)'", ast.unparse(node.slice)))
        elif isinstance(node, ast.Call) and re.match(r"\w*loss\w*\.update\(", ast.unparse(node)):
            keys.add("its losses")
    return keys


def _had_tolerant_wrapper(context: Context) -> bool:
    """Up to mmcv 0.2.16 it took no `device_ids`, and a hook averaged what gradients existed."""
    for path in context.code_paths("MMDistributedDataParallel"):
        if file := context.original_python(path):
            calls = file.calls(*DISTRIBUTED_WRAPPER)
            if any(trains(file, call) and not keyword(call, "device_ids", 1) for call in calls):
                return True
    return False
