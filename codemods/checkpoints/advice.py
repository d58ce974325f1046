"""Which configs' checkpoints need each rule. The rules themselves are in rules/."""

from pathlib import Path

from migrate.api import CheckpointCodemod, Config, Context, Example, typed_dicts

RULES = Path(__file__).with_name("rules")
REBUILT = ("DETR", "DeformableDETR", "MaskFormer", "Mask2Former", "YOLACT", "RPN")


def _is_from_1x(config: Config) -> bool:
    """By the geometry that a migrated 1.x config is given."""
    return any(
        part["type"].startswith("Legacy") or ("iou_threshold" in part and part.get("offset") == 1)
        for part in typed_dicts(config["model"])
    )


def _example(model: str, advises: bool) -> Example:
    return Example(f"model = {model}\n", path="configs/model.py", advises=advises)


class HeadWeights(CheckpointCodemod):
    """Convert 1.x weights: move the second stage under `roi_head`, and background to the end.

    Softmax classifiers get their background row last. Box regressors, mask predictors and the
    mask IoU head lose the channels that they had for it.
    """

    id = "checkpoint-heads"
    version = "2.0"
    rules = RULES / "heads.py"
    reason = "Stock models name their layers and order their classes differently from mmdet 1.x."
    examples = (
        _example("dict(type='RetinaNet', head=dict(type='LegacyAnchorGenerator'))", True),
        _example("dict(type='RetinaNet', head=dict(type='AnchorGenerator'))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        return _is_from_1x(config)


class SoftmaxRpnWeights(CheckpointCodemod):
    """Convert the weights of a softmax RPN, which scored background first."""

    id = "checkpoint-softmax-rpn"
    version = "2.5"
    rules = RULES / "softmax_rpn.py"
    reason = (
        "Checkpoints from before mmdet 2.5 have a softmax RPN's two scores the other way round."
    )
    examples = (
        _example("dict(type='RPN', rpn_head=dict(loss_cls=dict(use_sigmoid=False)))", True),
        _example("dict(type='RPN', rpn_head=dict(loss_cls=dict(use_sigmoid=True)))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        loss = config.find("model.rpn_head.loss_cls")
        is_softmax = isinstance(loss, dict) and not loss.get("use_sigmoid")
        return is_softmax and not _is_from_1x(config)


class LayerNames(CheckpointCodemod):
    """Rename the weights of layers that moved between 0.5 and 2.14.

    These are deformable offsets, the outputs of FCOS and FoveaBox, NAS-FPN's cells, RetinaNet's
    towers, the first DETR's attention, and SSD's extra layers.
    """

    id = "checkpoint-layers"
    version = "2.14"
    rules = RULES / "layers.py"
    reason = "Checkpoints from before mmdet 2.14 have other names for SSD's layers."
    examples = (
        _example("dict(type='SingleStageDetector', backbone=dict(type='SSDVGG'))", True),
        _example("dict(type='SingleStageDetector', backbone=dict(type='ResNet'))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        return config.find("model.backbone.type") == "SSDVGG" and not _is_from_1x(config)


class RebuiltDetectors(CheckpointCodemod):
    """Rename the weights of the detectors that 3.0 rebuilt.

    These are DETR, Deformable DETR, MaskFormer, Mask2Former, YOLACT and the stand-alone RPN.
    """

    id = "checkpoint-rebuilt-detectors"
    version = "3.0"
    rules = RULES / "structure.py"
    reason = "Checkpoints from mmdet 2.x have other parameter names than these detectors now do."
    examples = (_example("dict(type='DETR')", True), _example("dict(type='FCOS')", False))

    def concerns(self, config: Config, context: Context) -> bool:
        return config.find("model.type") in REBUILT and not _is_from_1x(config)
