"""The second stage of two-stage detectors."""

from typing import Any

from codemods.to_2.stock.catalogue import ROI_HEADS
from codemods.to_2.stock.geometry import LEGACY_CODER, PLAIN_CODER, gather, gather_coder
from codemods.to_2.stock.signs import (
    StockCodemod,
    kind_of,
    model_of,
    stages,
    without_background,
)
from migrate.api import Config, Context, Example, Safety, rename, typed_dicts

PARTS = (
    *("shared_head", "bbox_head", "mask_head", "mask_iou_head", "grid_head", "semantic_head"),
    *(f"{name}_roi_extractor" for name in ("bbox", "mask", "grid", "semantic")),
)
OPTIONS = ("num_stages", "interleaved", "mask_info_flow", "semantic_fusion", "reg_roi_scale_factor")
BOX_HEADS = ("BBoxHead", "ConvFCBBoxHead", "SharedFCBBoxHead", "DoubleConvFCBBoxHead")
MASK_HEADS = ("FCNMaskHead", "HTCMaskHead", "MaskIoUHead")


class RoiHeads(StockCodemod):
    """Move the second stage under `roi_head`, and count its classes without background.

    RoIAlign gets `aligned=False`, which samples as 1.x did. The box heads take the plain coder:
    the RPN's legacy coder has already turned 1.x's `x2 - x1 + 1` into plain widths, and a second
    legacy coder would make every box a pixel larger at every stage.
    """

    id = "stock-roi-heads"
    examples = (
        Example(
            path="configs/faster.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    rpn_head=dict(type='RPNHead'),
                    bbox_roi_extractor=dict(
                        type='SingleRoIExtractor',
                        roi_layer=dict(type='RoIAlign', out_size=7)),
                    bbox_head=dict(
                        type='SharedFCBBoxHead',
                        num_fcs=2,
                        num_classes=4,
                        target_stds=[0.1, 0.1, 0.2, 0.2]))
            """,
            after="""
                model = dict(
                    type='FasterRCNN',
                    rpn_head=dict(type='RPNHead'),
                    roi_head=dict(
                        type='StandardRoIHead',
                        bbox_roi_extractor=dict(
                            type='SingleRoIExtractor',
                            roi_layer=dict(type='RoIAlign', out_size=7, aligned=False)),
                        bbox_head=dict(
                            type='Shared2FCBBoxHead',
                            num_classes=3,
                            bbox_coder=dict(
                                type='DeltaXYWHBBoxCoder',
                                target_means=[0.0, 0.0, 0.0, 0.0],
                                target_stds=[0.1, 0.1, 0.2, 0.2]))))
            """,
        ),
        Example(
            path="configs/faster_for_2x.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    roi_head=dict(bbox_head=dict(type='Shared2FCBBoxHead', num_classes=3)))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        kind = ROI_HEADS.get(kind_of(model))
        if not kind or "bbox_roi_extractor" not in model or "roi_head" in model:
            return
        values: dict[str, Any] = {"type": kind}
        if "num_stages" in model:
            values["num_stages"] = model["num_stages"]
            # Required even by a config that only predicts.
            weights = config.take("model.train_cfg.stage_loss_weights")
            values["stage_loss_weights"] = weights or [1] * model["num_stages"]
            _report_cascade(config)
        _gather_at_first_part(model, values)
        if model["type"] == "DoubleHeadRCNN":
            model["type"] = "FasterRCNN"
        roi_head = model["roi_head"]
        for stage, head in enumerate(stages(roi_head.get("bbox_head"))):
            # Proposals from a file are still 1.x boxes.
            is_first_coder = stage == 0 and not model.get("rpn_head")
            if kind_of(head) in BOX_HEADS:
                _convert_box_head(head, LEGACY_CODER if is_first_coder else PLAIN_CODER)
        for part in typed_dicts(roi_head):
            if part["type"] in MASK_HEADS:
                without_background(part)
                _convert_upsampling(part)
            elif part["type"] == "RoIAlign":
                part.setdefault("aligned", False)
            elif part["type"] == "FusedSemanticHead":
                _convert_semantic_loss(part)


def _gather_at_first_part(model: dict[str, Any], values: dict[str, Any]) -> None:
    """`roi_head` stands where the second stage began, not where `num_stages` happened to be."""
    values |= {key: model.pop(key) for key in list(model) if key in OPTIONS}
    gather(model, "roi_head", values, {key: key for key in PARTS})


def _report_cascade(config: Config) -> None:
    if config.take("model.test_cfg.keep_all_stages"):
        message = "`keep_all_stages` is gone: a cascade now returns only the ensemble of its stages"
        config.report(Safety.REVIEW, "model.test_cfg", message, "read the ensemble's results")
    if config.find("model.shared_head"):
        config.report(
            Safety.MANUAL,
            "model.shared_head",
            "stock cascades refuse a `shared_head` since 2.0, so this model does not build",
            "migrate the config inside its mmdet 1.x tree, which keeps that model",
        )


def _convert_box_head(head: dict[str, Any], coder: str) -> None:
    if head["type"] == "SharedFCBBoxHead":
        if head.get("num_fcs", 2) == 2:
            head["type"] = "Shared2FCBBoxHead"
            head.pop("num_fcs", None)
        else:
            head["type"] = "ConvFCBBoxHead"
            rename(head, "num_fcs", "num_shared_fcs")
    without_background(head)
    means = [0.0, 0.0, 0.0, 0.0]
    gather_coder(head, coder, target_means=means, target_stds=[0.1, 0.1, 0.2, 0.2])


def _convert_upsampling(head: dict[str, Any]) -> None:
    if {"upsample_method", "upsample_ratio"} & head.keys():
        method = head.get("upsample_method", "deconv")
        keys = {"upsample_method": "type", "upsample_ratio": "scale_factor"}
        gather(head, "upsample_cfg", {"type": method, "scale_factor": 2}, keys)


def _convert_semantic_loss(head: dict[str, Any]) -> None:
    keys = {"ignore_label": "ignore_index", "loss_weight": "loss_weight"}
    if keys.keys() & head.keys():
        loss = {"type": "CrossEntropyLoss", "ignore_index": 255, "loss_weight": 0.2}
        gather(head, "loss_seg", loss, keys)
