"""From before 2.14: layers that were renamed or moved, each known by its old name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from migrate.api import Weights


def convert(weights: Weights, model: Any) -> None:
    weights.rename(r"\.(conv\d)_offset\.", r".\1.conv_offset.")
    weights.rename(r"^bbox_head\.(?:fcos|fovea)_(cls|reg|centerness)\.", r"bbox_head.conv_\1.")
    _convert_nas_fpn(weights)
    if weights.wants(r"^neck\.extra_layers\."):
        _convert_ssd(weights)
    else:
        # RetinaNet's towers were bare convolutions before 0.6.
        weights.rename(r"^(bbox_head\.(?:cls|reg)_convs\.\d+)\.(weight|bias)$", r"\1.conv.\2")
    layer = r"^(bbox_head\.transformer\.\w+\.layers\.\d+)"
    weights.rename(rf"{layer}\.self_attn\.", r"\1.attentions.0.")
    weights.rename(rf"{layer}\.multihead_attn\.", r"\1.attentions.1.")
    weights.rename(rf"{layer}\.ffn\.", r"\1.ffns.0.")
    weights.rename(r"^(bbox_head\.transformer\.decoder)\.norm\.", r"\1.post_norm.")


def _convert_nas_fpn(weights: Weights) -> None:
    weights.rename(r"^(neck\.fpn_stages\.\d+\.\w+)\.conv_out\.", r"\1.out_conv.")
    for name in weights.names(r"^neck\.fpn_stages\..*\.out_conv\.conv\.weight$"):
        bias = name[: -len("weight")] + "bias"
        if bias in weights.wanted and bias not in weights.tensors:
            zeros = weights.wanted[bias].new_zeros(weights.wanted[bias].shape)
            weights.add(bias, zeros, "zeros, for a bias that the layer did not have")


def _convert_ssd(weights: Weights) -> None:
    weights.rename(r"^backbone\.l2_norm\.", "neck.l2_norm.")
    weights.rename(
        r"^backbone\.extra\.(\d+)\.",
        lambda match: "neck.extra_layers.{}.{}.conv.".format(*divmod(int(match[1]), 2)),
    )
    weights.rename(r"^(bbox_head\.(?:cls|reg)_convs\.\d+)\.(weight|bias)$", r"\1.0.\2")
