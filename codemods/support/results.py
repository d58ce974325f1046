"""Detections in both forms: 2.x's arrays by class, and mmdet 3's data samples."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from mmengine.structures import BaseDataElement, InstanceData, PixelData
from pycocotools import mask as run_lengths


def by_class(sample: Any, num_classes: int | None, encode: bool = False) -> Any:
    """A list with an (n, 5) array for each class; with masks, a pair of such lists.

    Proposals, which have no classes, are one array. ``encode`` gives masks as run lengths.
    """
    result: Any = None
    if "pred_instances" in sample:
        result = _instances_by_class(sample.pred_instances.numpy(), num_classes, encode)
    if "pred_panoptic_seg" not in sample:
        return result
    segments = sample.pred_panoptic_seg.sem_seg[0].cpu().numpy()
    return dict(pan_results=segments, **({} if result is None else dict(ins_results=result)))


def _instances_by_class(found: Any, num_classes: int | None, encode: bool) -> Any:
    rows = np.hstack([found.bboxes, found.scores[:, None]])
    if num_classes is None:
        return rows
    chosen = [found.labels == label for label in range(num_classes)]
    boxes = [rows[one] for one in chosen]
    if "masks" not in found:
        return boxes
    masks: Any = [[found.masks[index] for index in np.flatnonzero(one)] for one in chosen]
    if "mask_scores" in found:
        masks = masks, [list(found.mask_scores[one]) for one in chosen]
    return boxes, encode_mask_results(masks) if encode else masks


def results_by_class(model: Any, samples: list[Any]) -> list[Any]:
    """The result of each of a model's data samples."""
    return [by_class(sample, count_classes(model)) for sample in samples]


def from_dump(results: Any, num_classes: int) -> Any:
    """What mmdet 3's ``test.py --out`` pickled, in the form of 2.x. All else stays as it is."""
    first = results[0] if isinstance(results, list) and results else None
    if not isinstance(first, dict) or not first.keys() & {"pred_instances", "pred_panoptic_seg"}:
        return results
    return [by_class(as_sample(fields), num_classes) for fields in results]


def as_sample(fields: dict[str, Any]) -> Any:
    """The predictions of a data sample that mmengine has turned into dicts."""
    sample = BaseDataElement()
    if "pred_instances" in fields:
        sample.pred_instances = InstanceData(**fields["pred_instances"])
    if "pred_panoptic_seg" in fields:
        sample.pred_panoptic_seg = PixelData(sem_seg=fields["pred_panoptic_seg"]["sem_seg"])
    return sample


def encode_mask_results(masks: Any) -> Any:
    """Run lengths for a list of masks a class. mmdet 3's function takes one flat list."""
    if isinstance(masks, tuple):  # with their scores
        return encode_mask_results(masks[0]), masks[1]
    return [[run_lengths.encode(np.asfortranarray(m, np.uint8)) for m in one] for one in masks]


def add_result(sample: Any, result: Any, decode: bool = True) -> Any:
    """Store a 2.x result in a data sample. Without ``decode``, run lengths stay as they are."""
    if isinstance(result, dict):
        if "pan_results" in result:
            segments = torch.as_tensor(result["pan_results"])[None]
            sample.pred_panoptic_seg = PixelData(sem_seg=segments)
        result = result.get("ins_results")
    if result is None:
        return sample
    boxes, masks = result[:2] if isinstance(result, tuple) else (result, None)
    boxes = [boxes] if isinstance(boxes, np.ndarray) else boxes
    rows = torch.as_tensor(np.concatenate(boxes))
    labels = np.repeat(np.arange(len(boxes)), [len(one) for one in boxes])
    found = InstanceData(bboxes=rows[:, :4], scores=rows[:, 4], labels=torch.as_tensor(labels))
    if isinstance(masks, tuple):
        masks, scores = masks
        found.mask_scores = torch.tensor([float(score) for one in scores for score in one])
    if masks is not None:
        found.masks = _joined([mask for one in masks for mask in one], sample, decode)
    sample.pred_instances = found
    return sample


def _joined(masks: list[Any], sample: Any, decode: bool) -> Any:
    if not masks:
        return torch.zeros(0, *sample.ori_shape[:2], dtype=torch.bool)
    if isinstance(masks[0], dict):
        if not decode:
            return masks
        masks = [run_lengths.decode(mask) for mask in masks]
    return torch.stack([torch.as_tensor(mask) for mask in masks]).bool()


def count_classes(model: Any) -> int | None:
    """How many arrays a 2.x result had: as many as the heads have classes."""
    for name in ("roi_head", "bbox_head", "mask_head"):
        head = getattr(model, name, None)
        for part in head.modules() if head is not None else ():
            count = getattr(part, "num_things_classes", None) or getattr(part, "num_classes", None)
            if count and type(model).__name__ != "RPN":
                return count
    return None
