"""Which configs need `find_unused_parameters`."""

from codemods.to_2.configs.series import is_for_mmengine
from codemods.to_2.configs.skipped_parts import classes_that_skip_losses
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER, FIND_UNUSED, trains
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    Origin,
    Safety,
    Shape,
    keyword,
    typed_dicts,
)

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
_LEVEL_HEAD = """
class Head:
    def __init__(self):
        self.fine = nn.Linear(4, 4)
        self.levels = [self.fine]

    def forward(self, boxes, level):
        spare = 0
        if level.any():
            boxes = self.levels[0](boxes)
        else:
            spare += 0 * self.levels[0](boxes).sum()
        return boxes{}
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
            f"{_MODEL}# Head.forward skips levels for some batches\n{FIND_UNUSED} = True\n",
            path="configs/example.py",
            given={"mmdet/head.py": _LEVEL_HEAD.format("")},
            findings=(Safety.SAFE,),
        ),
        Example(
            _MODEL,
            path="configs/example.py",
            given={"mmdet/head.py": _LEVEL_HEAD.format(" + spare")},
        ),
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
        skipping = context.once(classes_that_skip_losses)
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


def _had_tolerant_wrapper(scan: Context) -> bool:
    """Up to mmcv 0.2.16 it took no `device_ids`, and a hook averaged what gradients existed."""
    return any(
        trains(file, call, scan) and not keyword(call, "device_ids", 1)
        for file in scan.python_files("MMDistributedDataParallel")
        for call in file.calls(*DISTRIBUTED_WRAPPER)
    )
