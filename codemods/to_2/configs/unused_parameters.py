"""Which configs need `find_unused_parameters`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from codemods.shared.tracing import values_of
from codemods.to_2.batches import predictions_of_one_side, sides, varies_with_batch
from codemods.to_2.configs.series import is_for_mmengine
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER, FIND_UNUSED, trains
from migrate.api import (
    ClassInfo,
    Config,
    ConfigCodemod,
    Context,
    Example,
    Origin,
    PythonFile,
    Safety,
    Shape,
    dotted,
    keyword,
    last_name,
    typed_dicts,
)

_OPTIONAL_PARTS = {f"self.with_{part}": part for part in ("mask", "bbox", "rpn", "semantic")}
_LAYERS = ("Linear", "Conv1d", "Conv2d", "ConvTranspose2d", "ConvModule", "Embedding")
_SOME = "some losses"
_HEAD = """
class Head:
    def loss(self, pred, labels):
        losses = dict(loss_cls=pred.sum())
        if (labels > 0).any():
            losses['loss_bbox'] = pred.mean()
        return losses
"""
_REFINING_HEAD = """
class Head:
    def __init__(self):
        self.refine = nn.Linear(4, 4)

    def forward(self, boxes):
        if boxes.size(0) == 0:
            return boxes
        return self.refine(boxes)
"""
_TURNING_HEAD = """
class Head:
    def loss(self, box_preds, angle_preds, chosen):
        boxes = box_preds[chosen]
        angles = angle_preds[chosen]
        if len(chosen) > 0:
            boxes = torch.cat([boxes, angles], 1)
            loss_bbox = self.loss_bbox(boxes)
        else:
            loss_bbox = boxes.sum(){}
        return dict(loss_bbox=loss_bbox)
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
    iteration". It is set where a class in the model skips a loss or a layer for some batches. It is
    also set where the fork's old wrapper put up with unused parameters and the model has code of
    the authors' own, since then nothing shows whether there are any. It costs a walk of the
    autograd graph each step. `gradient-checkpoints` makes it work with checkpointed layers.
    """

    id = "unused-parameters"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(
            _MODEL,
            f"{_MODEL}# Head.loss skips angle_preds for some batches\n{FIND_UNUSED} = True\n",
            path="configs/example.py",
            given={"mmdet/head.py": _TURNING_HEAD.format("")},
            findings=(Safety.SAFE,),
        ),
        Example(
            _MODEL,
            path="configs/example.py",
            given={"mmdet/head.py": _TURNING_HEAD.format(" + angles.sum()")},
        ),
        Example(
            _MODEL,
            f"{_MODEL}# Head.loss skips loss_bbox for some batches\n{FIND_UNUSED} = True\n",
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
            _MODEL,
            path="configs/example.py",
            given={
                "mmdet/head.py": _HEAD.replace("(labels > 0).any()", "pred.numel()").replace(
                    "bbox", "cls"
                )
            },
        ),
        Example(
            _MODEL,
            f"{_MODEL}# Head.forward skips refine for some batches\n{FIND_UNUSED} = True\n",
            path="configs/example.py",
            given={"mmdet/head.py": _REFINING_HEAD},
            findings=(Safety.SAFE,),
        ),
        Example(
            f"{_MODEL}{FIND_UNUSED} = False\n",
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
            own = next(filter(None, (_own_code(part["type"], context) for part in parts)), None)
            reason = own and f"the old wrapper allowed unused parameters, and {own} may have some"
        if reason is None or config.get(FIND_UNUSED):
            return
        if FIND_UNUSED in config:
            message, fix = (
                f"{FIND_UNUSED} is off, although {reason}",
                "turn it on if a distributed run stops",
            )
            config.report(Safety.REVIEW, FIND_UNUSED, message, fix)
        elif any(part.get("with_cp") and _is_installed(part["type"], context) for part in parts):
            message = (
                f"{FIND_UNUSED} may be needed ({reason}), and mmdet's own with_cp fails with it"
            )
            fix = "if a distributed run stops, turn with_cp off and the flag on"
            config.report(Safety.REVIEW, "model", message, fix)
        else:
            config.put(FIND_UNUSED, True, comment=reason)
            fix = "it costs time each step; remove it if `migrate verify` finds no unused parameter"
            config.report(Safety.SAFE, "model", f"{FIND_UNUSED} is now on ({reason})", fix)


def _own_code(kind: str, context: Context) -> str | None:
    """The first among a class and its ancestors that is not as upstream wrote it."""
    lineage = (one for info in context.classes.named(kind) for one in context.classes.lineage(info))
    own = (one for one in lineage if context.origin(one.file.path, one.name) is not Origin.STOCK)
    return next((one.name for one in own), None)


def _is_installed(kind: str, context: Context) -> bool:
    """Whether its checkpointing is in a library, out of reach for `gradient-checkpoints`."""
    classes = context.classes
    bases = [base for info in classes.named(kind) for base in classes.outside_bases(info)]
    return not classes.named(kind) or any(base.startswith("mmdet.") for base in bases)


def _classes_that_skip_losses(context: Context) -> dict[str, list[_Skip]]:
    """For each class, what its own and its inherited methods skip."""
    classes = context.classes
    own = {info: list(_skips(info)) for info in classes}
    replaced = {
        info: {
            name for name, f in info.methods.items() if not info.file.mentions("super", within=f)
        }
        for info in classes
    }
    found: dict[str, list[_Skip]] = {}
    for info in classes:
        overridden: set[str] = set()
        for owner in classes.lineage(info):
            for skip in own.get(owner, ()):
                if skip.method not in overridden:
                    found.setdefault(info.name, []).append(skip)
            overridden |= replaced[owner]
    return found


def _skips(info: ClassInfo) -> Iterator[_Skip]:
    """Losses and layers that only one side of a test of the batch's content reaches."""
    file = info.file
    for name, method in info.methods.items():
        for choice in file.nodes(ast.If, method):
            if not varies_with_batch(file, choice.test):
                continue
            one, other = (_losses(file, side) for side in sides(file, choice))
            # `update(more)` may add whatever the other side names, and so may another key.
            is_even = len(one) == len(other) or (one and other and _SOME in one | other)
            skipped = set() if is_even else one ^ other
            if _is_about_all_samples(file, choice.test):
                skipped = {key for key in skipped if "cls" not in key}
            skipped |= _layers_used_only_in(info, *sides(file, choice))
            if isinstance(choice, ast.If) and choice.orelse:
                skipped |= predictions_of_one_side(file, method, choice)
            if skipped:
                guards = (dotted(a.test) for a in file.ancestors(choice) if isinstance(a, ast.If))
                parts = tuple(_OPTIONAL_PARTS[one] for one in guards if one in _OPTIONAL_PARTS)
                yield _Skip(
                    name, f"{info.name}.{name} skips {min(skipped)} for some batches", parts
                )


def _is_about_all_samples(file: PythonFile, test: ast.expr) -> bool:
    """`if scores.numel() > 0` always holds for a classifier, which also sees the negatives."""
    counted = [getattr(call.func, "value", None) for call in file.calls_named("numel", within=test)]
    return any(isinstance(one, ast.Name) and not values_of(file, one) for one in counted)


def _losses(file: PythonFile, side: list[ast.AST]) -> set[str]:
    """The entries with "loss" in their key, which mmdet trains on, unless they are constants."""
    entries: list[tuple[object, ast.expr]] = []
    for node in (node for statement in side for node in ast.walk(statement)):
        match node:
            case ast.Assign([ast.Subscript(slice=key)], value):
                entries += [(one.value, value) for one in file.nodes(ast.Constant, key)]
            case ast.Dict(keys, values):
                entries += [(getattr(k, "value", ""), v) for k, v in zip(keys, values, strict=True)]
            case ast.Call(function, given, named) if last_name(function) in ("dict", "update"):
                entries += [(one.arg, one.value) for one in named]
                entries += [(_SOME, one) for one in given if _holds_losses(file, one)]
    return {str(key) for key, value in entries if "loss" in str(key) and not _is_constant(value)}


def _holds_losses(file: PythonFile, value: ast.expr) -> bool:
    sources = values_of(file, value) if isinstance(value, ast.Name) else [value]
    nodes = (node for source in sources for node in ast.walk(source))
    words = (
        one.attr if isinstance(one, ast.Attribute) else getattr(one, "value", "") for one in nodes
    )
    return any(isinstance(word, str) and "loss" in word for word in words)


def _is_constant(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Attribute(inner, "cuda" | "to")) | ast.Call(
            ast.Name("to_device"), [inner, *_]
        ):
            return _is_constant(inner)
        case ast.Call(function):
            return last_name(function) in ("tensor", "zeros", "new_tensor", "new_zeros")
    return isinstance(value, ast.Constant)


def _layers_used_only_in(info: ClassInfo, *blocks: list[ast.AST]) -> set[str]:
    file = info.file
    built = {
        dotted(one.targets[0])
        for one in file.nodes(ast.Assign, info.node)
        if isinstance(one.value, ast.Call) and last_name(one.value.func) in _LAYERS
    }
    calls = [one for one in file.nodes(ast.Call, info.node) if dotted(one.func) in built - {None}]
    found = set()
    for block in blocks:
        inside = {node for statement in block for node in ast.walk(statement)}
        elsewhere = {last_name(call.func) for call in calls if call not in inside}
        found |= {last_name(call.func) or "" for call in calls} - elsewhere
    return found


def _had_tolerant_wrapper(scan: Context) -> bool:
    """Up to mmcv 0.2.16 it took no `device_ids`, and a hook averaged what gradients existed."""
    return any(
        trains(file, call, scan) and not keyword(call, "device_ids", 1)
        for file in scan.python_files("MMDistributedDataParallel")
        for call in file.calls(*DISTRIBUTED_WRAPPER)
    )
