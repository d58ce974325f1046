"""Overlap and suppression of upright boxes. `offset` is 1 where a box includes its last pixel."""

import numpy as np
import torch
import torchvision
from torch import Tensor

__all__ = ["bbox_overlaps", "nms", "nms_match", "softnms"]

NAIVE, LINEAR, GAUSSIAN = range(3)


def bbox_overlaps(
    first: Tensor, second: Tensor, ious: Tensor, mode: int, aligned: bool, offset: int
) -> None:
    """`mode` 0 divides by the union, and 1 by the area of the first box."""
    first = first if aligned else first[:, None]
    start = torch.maximum(first[..., :2], second[..., :2])
    end = torch.minimum(first[..., 2:], second[..., 2:])
    shared = (end - start + offset).clamp(min=0).prod(-1)
    areas = [(boxes[..., 2:] - boxes[..., :2] + offset).prod(-1) for boxes in (first, second)]
    whole = areas[0] if mode else areas[0] + areas[1] - shared
    ious.copy_((shared / whole.clamp(min=offset)).detach())


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    boxes = torch.cat([boxes[:, :2].float(), boxes[:, 2:].float() + offset], dim=1)
    # torchvision keeps tied scores in their order; this sort breaks ties as mmcv's does.
    scores, order = scores.float().sort(descending=True)
    return order[torchvision.ops.nms(boxes[order], scores, iou_threshold)]


def softnms(
    boxes: Tensor,
    scores: Tensor,
    dets: Tensor,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    method: int,
    offset: int,
) -> Tensor:
    """The kept indices. The first rows of `dets` become their boxes and decayed scores."""
    corners, remaining = _columns(boxes), scores.detach().float().numpy()
    indices = np.arange(len(remaining))
    kept, kept_scores = [], []
    while len(indices):
        best = remaining.argmax()
        kept.append(int(indices[best]))
        kept_scores.append(float(remaining[best]))
        overlap = _overlaps(corners[:, best], corners, offset)
        if method == GAUSSIAN:
            weight = np.exp(-overlap * overlap / sigma)
        else:
            weight = np.where(overlap >= iou_threshold, (1 - overlap) * (method == LINEAR), 1)
        remaining = remaining * weight
        stays = remaining >= min_score
        stays[best] = False
        corners, remaining, indices = corners[:, stays], remaining[stays], indices[stays]
    chosen = torch.tensor(kept, dtype=torch.long)
    dets[: len(kept), :4] = boxes[chosen]
    dets[: len(kept), 4] = torch.tensor(kept_scores)
    return chosen


def nms_match(dets: Tensor, iou_threshold: float) -> list[list[int]]:
    """For each kept box: its index, then those of the boxes that it suppresses."""
    corners = _columns(dets[:, :4])
    indices = dets[:, 4].argsort(descending=True).numpy()
    groups = []
    while len(indices):
        matched = _overlaps(corners[:, indices[0]], corners[:, indices], 0) >= iou_threshold
        matched[0] = True
        groups.append(indices[matched].tolist())
        indices = indices[~matched]
    return groups


def _columns(boxes: Tensor) -> np.ndarray:
    return boxes.detach().float().t().contiguous().numpy()


def _overlaps(box: np.ndarray, others: np.ndarray, offset: int) -> np.ndarray:
    """The IoU of one box with each column of `others`."""
    sides = np.minimum(box[2:, None], others[2:]) - np.maximum(box[:2, None], others[:2]) + offset
    shared = np.maximum(sides, 0).prod(axis=0)
    area, areas = ((one[2:] - one[:2] + offset).prod(axis=0) for one in (box, others))
    with np.errstate(invalid="ignore"):  # two empty boxes
        return np.nan_to_num(shared / (area + areas - shared), copy=False)
