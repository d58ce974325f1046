"""RPNs and the heads of one-stage detectors."""

from typing import Any

from codemods.to_2.stock.catalogue import (
    ANCHOR_FREE_HEADS,
    ANCHOR_HEADS,
    GUIDED_HEADS,
)
from codemods.to_2.stock.geometry import (
    LEGACY_CODER,
    PLAIN_CODER,
    gather,
    gather_coder,
    legacy_anchors,
)
from codemods.to_2.stock.signs import (
    StockCodemod,
    has_old_nms,
    is_written_for_1x,
    kind_of,
    model_of,
    without_background,
)
from migrate.api import Config, Context, Example, Safety, clone, rename

STRIDES = [4, 8, 16, 32, 64]
RATIOS = [0.5, 1.0, 2.0]
PLACEMENT = {"anchor_strides": "strides", "anchor_base_sizes": "base_sizes"}
OCTAVES = {"octave_base_scale": "octave_base_scale", "scales_per_octave": "scales_per_octave"}


class DenseHeads(StockCodemod):
    """Give RPNs and one-stage heads 1.x's anchors and coder, and count classes without background.

    The anchor and coder arguments became dicts that name a class. The default classes place
    anchors half a stride away from where 1.x weights expect them, so the `Legacy` ones are named.
    Heads without anchors still predict 1.x boxes, and their NMS gets `offset=1` to match.
    """

    id = "stock-dense-heads"
    examples = (
        Example(
            path="configs/retina.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    bbox_head=dict(
                        type='RetinaHead',
                        num_classes=21,
                        anchor_ratios=[1.0],
                        anchor_strides=[8, 16],
                        target_stds=[0.1, 0.1, 0.2, 0.2],
                        loss_cls=dict(type='FocalLoss')))
            """,
            after="""
                model = dict(
                    type='RetinaNet',
                    bbox_head=dict(
                        type='RetinaHead',
                        num_classes=20,
                        anchor_generator=dict(
                            type='LegacyAnchorGenerator',
                            center_offset=0.5,
                            octave_base_scale=4,
                            scales_per_octave=3,
                            ratios=[1.0],
                            strides=[8, 16]),
                        bbox_coder=dict(
                            type='LegacyDeltaXYWHBBoxCoder', target_stds=[0.1, 0.1, 0.2, 0.2]),
                        loss_cls=dict(type='FocalLoss')))
            """,
        ),
        Example(
            path="configs/fcos.py",
            before="""
                model = dict(
                    type='FCOS',
                    bbox_head=dict(type='FCOSHead', num_classes=81),
                    test_cfg=dict(nms=dict(type='nms', iou_thr=0.5)))
            """,
            after="""
                model = dict(
                    type='FCOS',
                    bbox_head=dict(type='FCOSHead', num_classes=80),
                    test_cfg=dict(nms=dict(type='nms', iou_threshold=0.5, offset=1)))
            """,
        ),
        Example(
            path="configs/fcos_for_2x.py",
            before="""
                model = dict(
                    type='FCOS',
                    bbox_head=dict(type='FCOSHead', num_classes=80),
                    test_cfg=dict(nms=dict(type='nms', iou_threshold=0.5)))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        if not is_written_for_1x(config, context):
            if has_old_nms(config) and kind_of(model.get("bbox_head")) in ANCHOR_FREE_HEADS:
                config.report(
                    Safety.REVIEW,
                    "model.bbox_head.num_classes",
                    "`samples_per_gpu` dates this config to 2.x, so `num_classes` is left as it is",
                    "if it still counts background, as in 1.x, subtract 1",
                )
            return
        for name in ("rpn_head", "bbox_head"):
            head = model.get(name)
            if isinstance(head, dict) and _convert(head, config) and name == "bbox_head":
                without_background(head)


def _convert(head: dict[str, Any], config: Config) -> bool:
    kind = kind_of(head)
    if "bbox_coder" in head:
        return False
    if kind in ANCHOR_HEADS:
        _convert_anchor_head(head, kind)
    elif kind in GUIDED_HEADS:
        _convert_guided_head(head)
    elif kind == "SSDHead":
        _convert_ssd_head(head)
    elif kind in ANCHOR_FREE_HEADS and isinstance(nms := config.find("model.test_cfg.nms"), dict):
        rename(head, "deformable_groups", "deform_groups")
        rename(nms, "iou_thr", "iou_threshold")
        nms["offset"] = 1
    else:
        return False
    return True


def _convert_anchor_head(head: dict[str, Any], kind: str) -> None:
    if kind in ("AnchorHead", "RPNHead"):
        sizes: dict[str, Any] = {"scales": [8, 16, 32]}
        keys = {"anchor_scales": "scales"}
    else:
        sizes = {"octave_base_scale": 4, "scales_per_octave": 1 if kind == "ATSSHead" else 3}
        keys = OCTAVES
    anchors = legacy_anchors(**sizes, ratios=[*RATIOS], strides=[*STRIDES])
    gather(head, "anchor_generator", anchors, {**keys, "anchor_ratios": "ratios", **PLACEMENT})
    gather_coder(head, LEGACY_CODER)


def _convert_guided_head(head: dict[str, Any]) -> None:
    anchors = legacy_anchors(
        octave_base_scale=8, scales_per_octave=3, ratios=[*RATIOS], strides=[*STRIDES]
    )
    keys = {**OCTAVES, "octave_ratios": "ratios", **PLACEMENT}
    gather(head, "approx_anchor_generator", anchors, keys)
    approx = head["approx_anchor_generator"]
    placement = {key: clone(approx[key]) for key in PLACEMENT.values() if key in approx}
    squares = legacy_anchors(scales=[approx["octave_base_scale"]], ratios=[1.0], **placement)
    head["square_anchor_generator"] = squares
    keys = {"anchoring_means": "target_means", "anchoring_stds": "target_stds"}
    gather(head, "anchor_coder", {"type": LEGACY_CODER}, keys)
    gather_coder(head, PLAIN_CODER)
    rename(head, "deformable_groups", "deform_groups")


def _convert_ssd_head(head: dict[str, Any]) -> None:
    anchors = {
        "type": "LegacySSDAnchorGenerator",
        "scale_major": False,
        "input_size": 300,
        "basesize_ratio_range": (0.1, 0.9),
        "strides": (8, 16, 32, 64, 100, 300),
        "ratios": ([2], [2, 3], [2, 3], [2, 3], [2], [2]),
    }
    keys = {key: key for key in ("input_size", "basesize_ratio_range")}
    gather(head, "anchor_generator", anchors, {**keys, "anchor_ratios": "ratios", **PLACEMENT})
    gather_coder(head, LEGACY_CODER)
