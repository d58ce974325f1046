"""From before 2.5: a softmax RPN scored background first."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from migrate.api import Weights


def convert(weights: Weights, model: Any) -> None:
    # The stand-alone RPN of 3.x keeps its head under `bbox_head`.
    head = getattr(model, "rpn_head", None) or getattr(model, "bbox_head", None)
    if getattr(head, "use_sigmoid_cls", True):
        return
    for key in weights.names(r"^rpn_head\.(rpn_cls|conv_cls)\.(weight|bias)$"):
        weights.require_release("whether the RPN scores background first or last")
        tensor = weights.tensors[key]
        if tensor.shape[0] % 2 == 0:
            swapped = tensor.reshape(tensor.shape[0] // 2, 2, -1).flip(1).reshape(tensor.shape)
            weights.reshape(key, swapped, "background and object swapped rows")
