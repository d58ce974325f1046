"""From 2.x: the detectors that 3.0 rebuilt. Only names change."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from migrate.api import Weights


def convert(weights: Weights, model: Any) -> None:
    weights.drop(r"^ema_", "the spare copy of an EMA hook; the evaluated weights are kept")
    _convert_transformer_layers(weights, model)
    if weights.wants(r"^(encoder|decoder)\.layers\."):
        _convert_detr(weights)
    weights.rename(r"^segm_head\.", "mask_head.segm_branch.")
    if not weights.wants(r"^rpn_head\.") and not weights.names(r"^bbox_head\."):
        weights.rename(r"^rpn_head\.", "bbox_head.")


def _convert_transformer_layers(weights: Weights, model: Any) -> None:
    # Mask2Former's decoder attends to the image first; every other one to itself.
    masked = hasattr(getattr(model, "panoptic_head", None), "level_embed")
    if masked:
        decoder = r"^(panoptic_head\.transformer_decoder\.layers\.\d+)\.attentions"
        weights.rename(rf"{decoder}\.0\.", r"\1.cross_attn.")
        weights.rename(rf"{decoder}\.1\.", r"\1.self_attn.")
    layer = r"^((?:bbox|panoptic)_head\..*layers\.\d+)"
    weights.rename(rf"{layer}\.attentions\.0\.", r"\1.self_attn.")
    weights.rename(rf"{layer}\.attentions\.1\.", r"\1.cross_attn.")
    weights.rename(rf"{layer}\.ffns\.0\.", r"\1.ffn.")


def _convert_detr(weights: Weights) -> None:
    weights.rename(r"^bbox_head\.input_proj\.", "neck.convs.0.conv.")
    weights.rename(r"^bbox_head\.query_embedding\.", "query_embedding.")
    weights.rename(r"^bbox_head\.transformer\.level_embeds$", "level_embed")
    for old, new in {
        "reference_points": "reference_points_fc",
        "enc_output": "memory_trans_fc",
        "enc_output_norm": "memory_trans_norm",
        "pos_trans": "pos_trans_fc",
    }.items():
        weights.rename(rf"^bbox_head\.transformer\.{old}\.", f"{new}.")
    weights.rename(r"^bbox_head\.transformer\.", "")
