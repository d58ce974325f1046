"""Overlap and suppression of rotated boxes: centre, width, height and angle."""

import numpy as np
import torch
from torch import Tensor

__all__ = ["box_iou_rotated", "nms_rotated"]

PAIRS_AT_ONCE = 1 << 15
DISTANCES_AT_ONCE = 1 << 22
CANDIDATES_AT_ONCE = 128


def box_iou_rotated(
    first: Tensor, second: Tensor, ious: Tensor, mode_flag: int, aligned: bool
) -> None:
    """`mode_flag` 0 divides by the union, and 1 by the area of the first box."""
    first, second = first.detach(), second.detach()
    if aligned:
        ious.copy_(_paired_overlaps(first, second, mode_flag))
        return
    step = max(DISTANCES_AT_ONCE // max(len(second), 1), 1)
    table = ious.view(len(first), len(second))
    for boxes, rows in zip(first.split(step), table.split(step), strict=True):
        row, column = _close_pairs(boxes, second)
        rows[row, column] = _paired_overlaps(boxes[row], second[column], mode_flag).to(ious.dtype)


def nms_rotated(
    dets: Tensor,
    scores: Tensor,
    order: Tensor,
    dets_sorted: Tensor,
    labels: Tensor,
    iou_threshold: float,
    multi_label: bool,
) -> Tensor:
    """The kept indices. As in mmcv's kernels, labels do not keep boxes apart."""
    boxes = dets_sorted.detach()[:, :5]
    waiting, kept = np.arange(len(boxes)), []
    while len(waiting):
        candidates = boxes[waiting]
        best = candidates[:CANDIDATES_AT_ONCE]
        row, column = _close_pairs(best, candidates)
        row, column = row[column > row], column[column > row]
        overlapping = _paired_overlaps(best[row], candidates[column], 0) > iou_threshold
        suppresses = np.zeros((len(best), len(candidates)), dtype=bool)
        suppresses[row[overlapping].cpu().numpy(), column[overlapping].cpu().numpy()] = True
        gone = np.zeros(len(candidates), dtype=bool)
        for index, victims in enumerate(suppresses):
            if not gone[index]:
                kept.append(int(waiting[index]))
                gone |= victims
        waiting = waiting[len(best) :][~gone[len(best) :]]
    return order[kept]


def _close_pairs(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The pairs whose circumscribed circles meet; no others can overlap."""
    first, second = first[:, None].float(), second.float()
    distance = torch.hypot(first[..., 0] - second[..., 0], first[..., 1] - second[..., 1])
    radii = [torch.hypot(boxes[..., 2], boxes[..., 3]) / 2 for boxes in (first, second)]
    return (distance < radii[0] + radii[1]).nonzero(as_tuple=True)


def _paired_overlaps(first: Tensor, second: Tensor, mode: int) -> Tensor:
    first, second = first.double(), second.double()
    pieces = zip(first.split(PAIRS_AT_ONCE), second.split(PAIRS_AT_ONCE), strict=True)
    shared = torch.cat([_shared_area(*piece) for piece in pieces])
    areas = [boxes[:, 2] * boxes[:, 3] for boxes in (first, second)]
    overlap = shared / (areas[0] if mode else areas[0] + areas[1] - shared)
    # Boxes that are apart must give exactly zero, and not what rounding leaves.
    return torch.where((torch.minimum(*areas) >= 1e-14) & (overlap > 1e-12), overlap, 0)


def _shared_area(first: Tensor, second: Tensor) -> Tensor:
    """Seen from the second box, clamp the first one's outline into it, and measure that.

    The clamped outline bends only where an edge crosses the line of a side, so it is a polygon
    with a fixed number of points, and touching or equal boxes need no special treatment.
    """
    signs = first.new_tensor([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    corners = _turned(signs * first[:, None, 2:4] / 2, first[:, 4] - second[:, 4])
    corners = corners + _turned((first[:, :2] - second[:, :2])[:, None], -second[:, 4])
    edges = corners.roll(-1, dims=1) - corners
    half = second[:, None, 2:4].abs() / 2
    crossings = torch.cat([(-half - corners) / edges, (half - corners) / edges], dim=2)
    # Along each edge: its start, then its four crossings in order.
    steps = torch.nn.functional.pad(crossings.nan_to_num().clamp(0, 1).sort().values, (1, 0))
    points = (corners[:, :, None] + steps[..., None] * edges[:, :, None]).flatten(1, 2)
    x, y = points.clamp(-half, half).unbind(-1)
    return (x * y.roll(-1, dims=1) - y * x.roll(-1, dims=1)).sum(1).abs() / 2


def _turned(points: Tensor, angle: Tensor) -> Tensor:
    x, y = points.unbind(-1)
    cos, sin = angle.cos()[:, None], angle.sin()[:, None]
    return torch.stack([x * cos - y * sin, x * sin + y * cos], dim=-1)
