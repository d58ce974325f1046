"""Which configs need `find_unused_parameters`."""

import ast
from typing import NamedTuple

from codemods.to_2.batches import varies_with_batch
from codemods.to_2.configs.series import is_for_mmengine
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER, trains
from migrate.api import (
    ClassInfo,
    Config,
    ConfigCodemod,
    Context,
    Example,
    Safety,
    Shape,
    dotted,
    keyword,
    typed_dicts,
)

FLAG = "find_unused_parameters"
_OPTIONAL_PARTS = {f"self.with_{part}": part for part in ("mask", "bbox", "rpn", "semantic")}
_HEAD = """
class Head:
    def loss(self, pred, labels):
        losses = dict(loss_cls=pred.sum())
        if (labels > 0).any():
            losses['loss_bbox'] = pred.mean()
        return losses
"""
_MODEL = "model = dict(type='Detector', bbox_head=dict(type='Head'))\n"


class _Skip(NamedTuple):
    method: str
    reason: str
    parts: tuple[str, ...]
    """The model has to have these for the code to be reached, as in `if self.with_mask:`."""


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
        skipping = context.once(_classes_that_skip_losses)
        keys = " ".join(key for part in parts for key in part if part[key] is not None)
        skips = (skip for part in reversed(parts) for skip in skipping.get(part["type"], ()))
        reason = next((skip.reason for skip in skips if all(p in keys for p in skip.parts)), None)
        if reason is None and context.scan.fact(_had_tolerant_wrapper):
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


def _classes_that_skip_losses(context: Context) -> dict[str, list[_Skip]]:
    """For each class, what its own and its inherited methods skip."""
    classes = context.classes
    own = {info: _skipped_losses(info) for info in classes if "loss" in info.file.text}
    found: dict[str, list[_Skip]] = {}
    for info in classes:
        overridden: set[str] = set()
        for owner in classes.lineage(info):
            for skip in own.get(owner, ()):
                if skip.method not in overridden:
                    found.setdefault(info.name, []).append(skip)
            methods = owner.methods.items()
            overridden |= {
                name for name, f in methods if not owner.file.mentions("super", within=f)
            }
    return found


def _skipped_losses(info: ClassInfo) -> list[_Skip]:
    """Loss keys that only one side of a test of the batch's content writes."""
    file, found = info.file, []
    for name, method in info.methods.items():
        for choice in file.nodes(ast.If, method):
            keys = _loss_keys(choice.body) ^ _loss_keys(choice.orelse)
            if keys and varies_with_batch(file, choice.test):
                guards = (dotted(a.test) for a in file.ancestors(choice) if isinstance(a, ast.If))
                parts = [_OPTIONAL_PARTS[guard] for guard in guards if guard in _OPTIONAL_PARTS]
                reason = f"{info.name}.{name} skips {min(keys)} for some batches"
                found.append(_Skip(name, reason, tuple(parts)))
    return found


def _loss_keys(block: list[ast.stmt]) -> set[str]:
    """mmdet trains on every entry that has "loss" in its key."""
    keys = set()
    for node in (node for statement in block for node in ast.walk(statement)):
        match node:
            case ast.Subscript(slice=key, ctx=ast.Store()):
                keys |= {str(one.value) for one in ast.walk(key) if isinstance(one, ast.Constant)}
            case ast.Call(ast.Attribute(ast.Name(), "update"), arguments, named):
                keys |= {one.arg or "" for one in named} | {"some losses" for _ in arguments}
    return {key for key in keys if "loss" in key}


def _had_tolerant_wrapper(scan: Context) -> bool:
    """Up to mmcv 0.2.16 it took no `device_ids`, and a hook averaged what gradients existed."""
    return any(
        trains(file, call, scan) and not keyword(call, "device_ids", 1)
        for file in scan.python_files("MMDistributedDataParallel")
        for call in file.calls(*DISTRIBUTED_WRAPPER)
    )
