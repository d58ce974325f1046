"""The functions of the kernels for rotated boxes, on mmcv's.

A box is its centre, width, height and angle in radians. As in those kernels, overlaps turn the
width towards the y axis, and RoIAlign away from it.
"""

import torch
from mmcv import ops
from torch import Tensor

from .recomputing import input_gradients


def box_iou_rotated(first: Tensor, second: Tensor) -> Tensor:
    if not len(first) or not len(second):
        return first.new_zeros((len(first), len(second)), dtype=torch.float)
    return ops.box_iou_rotated(first[:, :5].float(), second[:, :5].float())


def nms_rotated(boxes: Tensor, scores: Tensor, threshold: float) -> Tensor:
    """The indices of the kept boxes, the best first."""
    if not len(boxes):
        return boxes.new_zeros(0, dtype=torch.long)
    boxes, scores = boxes[:, :5].float().contiguous(), scores.float().contiguous()
    return ops.nms_rotated(boxes, scores, threshold)[1]


def ml_nms_rotated(boxes: Tensor, scores: Tensor, labels: Tensor, threshold: float) -> Tensor:
    """Boxes with different labels do not suppress each other."""
    kept = torch.zeros_like(scores, dtype=torch.bool)
    for label in labels.unique():
        members = (labels == label).nonzero()[:, 0]
        kept[members[nms_rotated(boxes[members], scores[members], threshold)]] = True
    order = scores.sort(descending=True).indices
    return order[kept[order]]


def roi_align_rotated_forward(
    features: Tensor, rois: Tensor, scale: float, rows: int, columns: int, samples: int
) -> Tensor:
    if not len(rois):
        return features.new_zeros(0, features.size(1), rows, columns)
    features, rois = features.contiguous(), rois.contiguous()
    return ops.roi_align_rotated(features, rois, (rows, columns), scale, samples, True, False)


def roi_align_rotated_backward(
    gradient: Tensor,
    rois: Tensor,
    scale: float,
    rows: int,
    columns: int,
    count: int,
    channels: int,
    height: int,
    width: int,
    samples: int,
) -> Tensor:
    def forward(features: Tensor) -> Tensor:
        return roi_align_rotated_forward(features, rois, scale, rows, columns, samples)

    # Pooling is linear, so any features give the same gradient.
    zeros = gradient.new_zeros(count, channels, height, width)
    return input_gradients(forward, [zeros], gradient.contiguous())[0] if len(rois) else zeros
