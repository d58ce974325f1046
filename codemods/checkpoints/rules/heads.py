"""From 1.x: the RoI heads' new place, and background as the last class instead of the first."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from migrate.api import Weights

ROI_PARTS = (
    r"^((?:bbox|mask|mask_iou|grid|semantic|shared)_head"
    r"|(?:bbox|mask|grid|semantic)_roi_extractor)\."
)
DENSE_SCORES = r"^bbox_head\.(conv_cls|retina_cls|atss_cls|reppoints_cls_out)\.(weight|bias)$"
SSD_SCORES = r"^bbox_head\.cls_convs\.\d+\.(weight|bias)$"


def convert(weights: Weights, model: Any) -> None:
    if weights.release and weights.names(r"^roi_head\."):
        weights.refuse(
            "the checkpoint says that mmdet 1.x wrote it, but is already converted by another "
            "tool. Convert the original file, or pass --from 2.5 to take its channels as they are"
        )
    is_old = weights.release is not None
    if weights.wants(r"^roi_head\.") and not weights.names(r"^roi_head\."):
        is_old = True
        _convert_roi_heads(weights, model.roi_head)
    elif hasattr(model, "bbox_head"):
        _convert_dense_head(weights, model.bbox_head)
    if is_old:
        _check_geometry(weights, model)


def _convert_roi_heads(weights: Weights, roi_head: Any) -> None:
    weights.rename(ROI_PARTS, r"roi_head.\1.")
    for name, head in roi_head.named_modules(prefix="roi_head"):
        if re.fullmatch(r"roi_head\.bbox_head(\.\d+)?", name):
            for key in _tensors_of(weights, f"{name}.fc_cls"):
                _background_last(weights, key, weights.wanted[key].shape[0])
            if not getattr(head, "reg_class_agnostic", True):
                _drop_background(weights, f"{name}.fc_reg", rows=4)
        elif re.fullmatch(r"roi_head\.mask_head(\.\d+)?", name):
            if not getattr(head, "class_agnostic", True):
                _drop_background(weights, f"{name}.conv_logits", rows=1)
        elif name == "roi_head.mask_iou_head":
            _drop_background(weights, f"{name}.fc_mask_iou", rows=1)


def _convert_dense_head(weights: Weights, head: Any) -> None:
    """Sigmoid heads never had a background channel."""
    if type(head).__name__ == "SSDHead":
        scores = weights.names(SSD_SCORES)
    else:
        scores = [] if getattr(head, "use_sigmoid_cls", True) else weights.names(DENSE_SCORES)
    for key in scores:
        weights.require_release("whether background is the first class or the last")
        _background_last(weights, key, head.cls_out_channels)


def _tensors_of(weights: Weights, layer: str) -> list[str]:
    keys = (f"{layer}.weight", f"{layer}.bias")
    return [key for key in keys if key in weights.tensors and key in weights.wanted]


def _background_last(weights: Weights, key: str, scores: int) -> None:
    """Rows come in groups of `scores`, one group an anchor. A misfit is reported later."""
    tensor = weights.tensors[key]
    if tensor.shape[0] % scores == 0:
        groups = tensor.reshape(tensor.shape[0] // scores, scores, -1)
        moved = groups.roll(-1, dims=1).reshape(tensor.shape)
        weights.reshape(key, moved, "background moved from the first row to the last")


def _drop_background(weights: Weights, layer: str, rows: int) -> None:
    for key in _tensors_of(weights, layer):
        # Cloned, or the saved file would keep the dropped rows in its storage.
        kept = weights.tensors[key][rows:].clone()
        weights.reshape(key, kept, f"lost the {'row' if rows == 1 else 'rows'} of background")


def _check_geometry(weights: Weights, model: Any) -> None:
    for name in ("rpn_head", "bbox_head"):
        parts = vars(getattr(model, name)).values() if hasattr(model, name) else ()
        if {type(part).__name__ for part in parts} & {"AnchorGenerator", "SSDAnchorGenerator"}:
            weights.warn(
                f"the config's {name} has the anchors of mmdet 2, so these weights will give "
                "shifted boxes; use the config that `migrate upgrade` makes of the 1.x one"
            )
