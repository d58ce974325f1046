"""CPU tensors that are indexed by tensors on the GPU."""

import ast

from codemods.libraries.tensor_places import CPU, FACTORIES, Place, TensorPlaces
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.tracing import called_function
from migrate.api import Context, Example, PythonFile, dotted, keyword

BATCHED_NMS = ("mmcv.ops.batched_nms", "mmcv.ops.nms.batched_nms")
_NMS = """
import torch
from mmcv.ops.nms import batched_nms


def suppress(boxes, scores, threshold, settings):
    labels = torch.arange(scores.size(1){})
    labels = labels.view(1, -1).expand_as(scores).reshape(-1)
    scores = scores.reshape(-1)
    chosen = (scores > threshold).nonzero(as_tuple=False).squeeze(1)
    boxes, scores, labels = boxes[chosen], scores[chosen], labels[chosen]
    dets, keep = batched_nms(boxes, scores, labels, settings)
    return dets, labels[keep]
"""
_GIVEN_LABELS = """
from mmcv.ops import batched_nms


def suppress(boxes, scores, labels, settings):
    labels = labels.cpu()
    dets, keep = batched_nms(boxes, scores, labels{}, settings)
    return dets, labels[keep{}]
"""
_HANDED_OVER = """
import torch


def spread(values, count, where):
    whole = values.new_zeros(count)
    whole[where.type(torch.bool)] = values
    return whole


class Head:
    def flags(self, boxes):
        return torch.zeros(len(boxes){})

    def targets(self, boxes, inside):
        flags = self.flags(boxes)
        return spread(flags, 9, inside{}), spread(boxes, 9, inside)
"""
_INSIDE = """
import torch
from mmdet.core import anchor_inside_flags


def depths(anchors, valid, size):
    kept = anchor_inside_flags(anchors, valid, size)
    return torch.ones(len(anchors))[kept{}]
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
    mmcv's `batched_nms` indexes the labels that it is given, so those go to the boxes' device;
    where the function makes them, they are made there, because its callers index them too.
    Only what shows in a class and the functions it calls is found;
    `migrate verify` looks for the rest.
    """

    id = "index-devices"
    version = "2.x"
    triggers = ("torch", "cpu")
    examples = (
        Example(_NMS.format(""), _NMS.format(", device=scores.device")),
        Example(_GIVEN_LABELS.format("", ""), _GIVEN_LABELS.format(".to(boxes.device)", ".cpu()")),
        Example(_HANDED_OVER.format("", ""), _HANDED_OVER.format("", ".cpu()")),
        Example(_HANDED_OVER.format(", device=boxes.device", "")),
        Example(_INSIDE.format(""), _INSIDE.format(".cpu()")),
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

    def run(self, context: Context) -> None:
        for file in context.python_files("batched_nms"):
            if context.selected(file.path):
                context.edit(file.path, _make_labels_on_device)
        super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        places = TensorPlaces(file)
        makes_tensors = file.calls(*(f"torch.{name}" for name in FACTORIES))
        if not makes_tensors and not file.mentions("cpu"):
            return
        for node in file.nodes(ast.Subscript):
            if _may_be_tensor(node.slice) and Place.CPU in places.of(node.value):
                for index in _device_indices(node, places):
                    file.replace(index, f"{_operand(file, index)}.cpu()")
        for call in file.nodes(ast.Call) if makes_tensors else ():
            for index in _indices_handed_over(file, call, places, context):
                file.replace(index, f"{_operand(file, index)}.cpu()")
        for call in file.calls(*BATCHED_NMS):
            boxes, labels = keyword(call, "boxes", 0), keyword(call, "idxs", 2)
            on_cpu = boxes and labels and Place.CPU in places.of(labels) - places.of(boxes)
            if boxes and labels and on_cpu:
                file.replace(labels, f"{_operand(file, labels)}.to({_operand(file, boxes)}.device)")


def _indices_handed_over(
    file: PythonFile, call: ast.Call, places: TensorPlaces, context: Context
) -> set[ast.expr]:
    """The arguments with which the project's function indexes another, that is on the CPU."""
    if not isinstance(call.func, ast.Name) or len(call.args) < 2 or not file.qualified(call.func):
        return set()
    if not any(Place.CPU in places.of(one) for one in call.args):
        return set()
    if not (callee := called_function(context, file, call)):
        return set()
    home, function = callee
    passed = dict(zip(function.args.args, call.args, strict=False))
    inside = TensorPlaces(home, {name: places.of(value) for name, value in passed.items()})
    alone = TensorPlaces(home)
    indices = [
        index
        for node in home.nodes(ast.Subscript, function)
        if Place.CPU in inside.of(node.value) - alone.of(node.value)
        for index in _device_indices(node, inside)
    ]
    names = set(map(_first_name, indices))
    return {v for name, v in passed.items() if name.arg in names and Place.CPU not in places.of(v)}


def _first_name(index: ast.expr) -> str | None:
    """`keep` for `keep.long().view(-1)`."""
    while isinstance(index, ast.Call) and isinstance(index.func, ast.Attribute):
        index = index.func.value
    return dotted(index)


def _may_be_tensor(index: ast.expr) -> bool:
    if isinstance(index, ast.Tuple):
        return any(map(_may_be_tensor, index.elts))
    return not isinstance(index, ast.Constant | ast.Slice)


def _device_indices(node: ast.Subscript, places: TensorPlaces) -> list[ast.expr]:
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    found = ((index, places.of(index)) for index in indices)
    return [index for index, at in found if Place.ANY_DEVICE in at and Place.UNKNOWN not in at]


def _make_labels_on_device(file: PythonFile) -> None:
    places, scores_of = TensorPlaces(file), {}
    for call in file.calls(*BATCHED_NMS):
        scores, labels = keyword(call, "scores", 1), keyword(call, "idxs", 2)
        function = file.enclosing(call, ast.FunctionDef)
        if not (function and isinstance(scores, ast.Name) and isinstance(labels, ast.Name)):
            continue
        known = {one.arg for one in function.args.args}
        for statement in function.body if Place.CPU not in places.of(scores) else ():
            match statement:
                case ast.Assign([ast.Name(labels.id)], ast.Call() as made) if scores.id in known:
                    is_counted = file.qualified(made.func) == "torch.arange"
                    if is_counted and not keyword(made, "device") and places.of(made) == CPU:
                        scores_of[made] = scores.id
                case ast.Assign([ast.Name(name)]):
                    known.add(name)
    for made, name in scores_of.items():
        with file.edit_call(made) as edit:
            edit.set("device", f"{name}.device")


def _operand(file: PythonFile, node: ast.expr) -> str:
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    return file.code(node) if is_atom else f"({file.code(node)})"
