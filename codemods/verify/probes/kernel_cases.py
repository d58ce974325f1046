"""Seeded inputs for the well-known kernels, by the operator's id."""

from __future__ import annotations

from typing import Any, Callable, List, Tuple

import torch
from torch import Tensor

Calls = List[Tuple[str, Tuple[Any, ...]]]
"""The name of a function, and its arguments."""


def kernel_calls(operator: str) -> Calls:
    torch.manual_seed(0)
    boxes, scores = _boxes(600), torch.rand(600)
    if operator == "rotated_iou":
        return [("box_iou_rotated", (boxes[:60], boxes))]
    if operator == "rotated_nms":
        return [("nms_rotated", (boxes, scores, 0.2))]
    if operator == "labelled_nms":
        return [("ml_nms_rotated", (boxes, scores, torch.randint(5, (600,)).float(), 0.2))]
    if operator == "rotated_align":
        features, gradient = torch.randn(2, 64, 40, 48), torch.randn(600, 64, 7, 5)
        rois = torch.cat([torch.randint(2, (600, 1)), boxes], 1)
        return [
            ("roi_align_rotated_forward", (features, rois, 0.125, 7, 5, 0)),
            ("roi_align_rotated_backward", (gradient, rois, 0.125, 7, 5, *features.shape, 2)),
        ]
    if operator == "rotating_filters":
        # The CPU kernel counts a filter's weights in 16 bits, so there must be few.
        indices = torch.rand(18, 8).argsort(0).add(1).byte().view(2, 3, 3, 8)
        features = torch.randn(64, 256, 1, 1)
        return [
            ("arf_forward", (torch.randn(32, 96, 2, 3, 3), indices)),
            ("arf_backward", (indices, torch.randn(256, 192, 3, 3))),
            ("rie_forward", (features, 8)),
            ("rie_backward", (torch.randint(8, (64, 32)).byte(), features, 8)),
        ]
    if operator == "polygon_iou":
        return [("iou_poly", tuple(pair)) for pair in _polygons(2000).view(-1, 2, 8).tolist()]
    # Corner pooling. Its common backward kernel makes CUDA tensors.
    return [("forward", (torch.randn(2, 64, 64, 48),))]


def twin_calls(operator: str, twin: Callable[..., Tensor], replacement: Any) -> tuple[Any, Any]:
    """The output and the gradients, of the twin and of the replacement."""
    torch.manual_seed(0)
    if operator == "attention":
        shapes, starts = torch.tensor([[6, 5], [3, 4]]), torch.tensor([0, 30])
        value, weights = torch.randn(2, 42, 3, 4), torch.rand(2, 7, 3, 2, 4)
        places = torch.rand(2, 7, 3, 2, 4, 2) * 1.4 - 0.2
        expected, gradient = _differentiated(
            lambda value, *rest: twin(value, shapes, *rest), value, places, weights
        )
        given: tuple[Any, ...] = (value, shapes, starts, places, weights)
        output = replacement.ms_deform_attn_forward(*given, 64)
        return expected, [output, *replacement.ms_deform_attn_backward(*given, gradient, 64)]
    if operator == "dcn_v3":
        inputs = torch.randn(2, 9, 7, 12), torch.randn(2, 5, 4, 54), torch.rand(2, 5, 4, 27)
        settings = 3, 3, 2, 2, 1, 1, 1, 1, 3, 4, 1.5
        expected, gradient = _differentiated(lambda *given: twin(*given, *settings), *inputs)
        output = replacement.dcnv3_forward(*inputs, *settings, 256)
        return expected, [output, *replacement.dcnv3_backward(*inputs, *settings, gradient, 256)]
    logits = torch.randn(3, 1, 9, 7) * 4
    expected, gradient = _differentiated(lambda logits: twin(logits, 3, 2), logits)
    output = replacement.pairwise_nlog_forward(3, 2, logits)
    return expected, [output, replacement.pairwise_nlog_backward(3, 2, logits, output, gradient)]


def _differentiated(forward: Callable[..., Tensor], *inputs: Tensor) -> tuple[list[Tensor], Tensor]:
    leaves = [one.clone().requires_grad_() for one in inputs]
    output = forward(*leaves)
    gradient = torch.randn_like(output)
    return [output.detach(), *torch.autograd.grad(output, leaves, gradient)], gradient


def _boxes(count: int) -> Tensor:
    low, high = torch.tensor([0, 0, 8, 8, -3]), torch.tensor([380, 320, 120, 60, 3])
    return low + torch.rand(count, 5) * (high - low)


def _polygons(count: int) -> Tensor:
    """Some are concave, and half go round the other way."""
    angles = (torch.arange(4) + torch.rand(count, 4) * 0.8) * torch.pi / 2
    angles = angles * torch.randn(count, 1).sign()
    corners = torch.stack([angles.cos(), angles.sin()], 2) * (5 + torch.rand(count, 4, 1) * 40)
    return (corners + torch.rand(count, 1, 2) * 40).flatten(1)
