"""Losses and norms as 0.6 spelled them."""

from typing import Any

from codemods.to_2.stock.catalogue import stock_arguments
from codemods.to_2.stock.signs import StockCodemod, is_written_for_1x, kind_of, model_of
from migrate.api import Config, Context, Example, rename, typed_dicts


class EarlySpellings(StockCodemod):
    """Name the losses and norms of a config from before 1.0.

    Heads chose their loss by flags and read its constants from `train_cfg`, which they now
    ignore. `norm_cfg` was `normalize`.
    """

    id = "stock-early-spellings"
    examples = (
        Example(
            path="configs/retina.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    backbone=dict(type='ResNet', normalize=dict(type='BN', frozen=True)),
                    bbox_head=dict(type='RetinaHead', anchor_strides=[8, 16]),
                    train_cfg=dict(smoothl1_beta=0.11, gamma=2.0, alpha=0.25, pos_weight=-1))
            """,
            after="""
                model = dict(
                    type='RetinaNet',
                    backbone=dict(
                        type='ResNet',
                        norm_cfg=dict(type='BN', requires_grad=False)),
                    bbox_head=dict(
                        type='RetinaHead',
                        anchor_strides=[8, 16],
                        loss_cls=dict(
                            type='FocalLoss', use_sigmoid=True, gamma=2.0, alpha=0.25),
                        loss_bbox=dict(type='SmoothL1Loss', beta=0.11)),
                    train_cfg=dict(pos_weight=-1))
            """,
        ),
        Example(
            path="configs/ssd.py",
            before="""
                model = dict(
                    type='SingleStageDetector',
                    bbox_head=dict(type='SSDHead', anchor_strides=(8, 16)),
                    train_cfg=dict(smoothl1_beta=1.))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if not is_written_for_1x(config, context):
            return
        model = model_of(config)
        for part in typed_dicts(model):
            if "normalize" in stock_arguments().get(part["type"], ()):
                _convert_norm(part)
        for name, place in (("rpn_head", "model.train_cfg.rpn"), ("bbox_head", "model.train_cfg")):
            if kind_of(model.get(name)) in ("RPNHead", "AnchorHead", "RetinaHead", "FCOSHead"):
                _convert_losses(model[name], config.find(place) or {})


def _convert_norm(part: dict[str, Any]) -> None:
    rename(part, "normalize", "norm_cfg")
    norm = part.get("norm_cfg")
    if isinstance(norm, dict) and rename(norm, "frozen", "requires_grad"):
        norm["requires_grad"] = not norm["requires_grad"]


def _convert_losses(head: dict[str, Any], training: dict[str, Any]) -> None:
    is_focal = head.pop("use_focal_loss", False) or head["type"] in ("RetinaHead", "FCOSHead")
    if "loss_cls" not in head:
        if is_focal and (constants := [key for key in ("gamma", "alpha") if key in training]):
            head["loss_cls"] = {"type": "FocalLoss", "use_sigmoid": True}
            head["loss_cls"] |= {key: training.pop(key) for key in constants}
        elif rename(head, "use_sigmoid_cls", "loss_cls"):
            head["loss_cls"] = {"type": "CrossEntropyLoss", "use_sigmoid": head["loss_cls"]}
    head.pop("use_sigmoid_cls", None)
    if "loss_bbox" not in head and "smoothl1_beta" in training and head["type"] != "FCOSHead":
        head["loss_bbox"] = {"type": "SmoothL1Loss", "beta": training.pop("smoothl1_beta")}
