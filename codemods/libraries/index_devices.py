"""CPU tensors that are indexed by tensors on the GPU."""

import ast

from codemods.libraries.tensor_places import Place, TensorPlaces
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, keyword

_NMS = """
import torch
from mmcv.ops.nms import batched_nms


def suppress(boxes, scores, threshold, settings):
    labels = torch.arange(scores.size(1), dtype=torch.long)
    labels = labels.view(1, -1).expand_as(scores).reshape(-1)
    scores = scores.reshape(-1)
    chosen = (scores > threshold).nonzero(as_tuple=False).squeeze(1)
    boxes, scores, labels = boxes[chosen], scores[chosen], labels[chosen{0}]
    dets, keep = batched_nms(boxes, scores, labels{1}, settings)
    return dets, labels[keep{0}]
"""
_WEIGHTS = """
from torch import nn, ones


class Loss(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = ones(80, 2)

    def forward(self, logits, labels):
        self.weights[{}, 0] = 0
        return logits * self.weights[labels.long(){}].to(logits)
"""


class IndexDevices(OwnCodeCodemod):
    """Bring an index to the CPU where the tensor that it indexes is there.

    Up to 1.12 torch did this itself; now it stops with "indices should be either on cpu or on the
    same device". Most 2.x forks meet that in `multiclass_nms`, at their first validation on a GPU.
    mmcv's `batched_nms` indexes the labels that it is given, so those go to the boxes' device.
    Only what shows within a function or its class is found; `migrate verify` looks for the rest.
    """

    id = "index-devices"
    version = "2.x"
    triggers = ("torch", "cpu")
    examples = (
        Example(_NMS.format("", ""), _NMS.format(".cpu()", ".to(boxes.device)")),
        Example(
            _WEIGHTS.format("logits.sigmoid().sum(0) < 1", ""),
            _WEIGHTS.format("(logits.sigmoid().sum(0) < 1).cpu()", ".cpu()"),
        ),
        Example(
            """
            import numpy as np
            import torch


            def pick(scores, rows):
                best = scores.topk(3)[1]
                numbers = torch.arange(9)
                moved = numbers.to(scores.device)
                there = torch.arange(9, device=scores.device)
                first = numbers[rows], numbers[numbers > 2], numbers[np.argsort(rows)]
                return first, numbers[best.tolist()], moved[best], there[best]
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        places = TensorPlaces(file)
        for node in file.nodes(ast.Subscript):
            if Place.CPU in places.of(node.value):
                for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
                    found = places.of(index)
                    if Place.ANY_DEVICE in found and Place.UNKNOWN not in found:
                        file.replace(index, f"{_operand(file, index)}.cpu()")
        for call in file.calls("mmcv.ops.batched_nms", "mmcv.ops.nms.batched_nms"):
            boxes, labels = keyword(call, "boxes", 0), keyword(call, "idxs", 2)
            on_cpu = boxes and labels and Place.CPU in places.of(labels) - places.of(boxes)
            if boxes and labels and on_cpu:
                file.replace(labels, f"{_operand(file, labels)}.to({_operand(file, boxes)}.device)")


def _operand(file: PythonFile, node: ast.expr) -> str:
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    return file.code(node) if is_atom else f"({file.code(node)})"
