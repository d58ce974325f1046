"""Detections in one form, whatever the stack: label, score, box and mask area."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from . import chance, tracing
from .conditions import Conditions
from .session import Session

IMAGES = 2


def predict(session: Session, conditions: Conditions) -> dict[str, Any]:
    dataset = session.test_dataset()
    conditions.shrink_images(dataset)
    layers, operators = tracing.watch_layers(session.named("modules")), tracing.watch_operators()
    with chance.fixed(chance.CALM, np.inf):
        indices = range(min(IMAGES, len(dataset)))
        results = [detections_of(session.predict(dataset[index])) for index in indices]
    return {"images": results, "layers": layers, "operators": operators}


def detections_of(result: Any) -> list[dict[str, Any]]:
    if isinstance(result, list) and len(result) == 1 and not _is_boxes(result):
        result = result[0]
    if hasattr(result, "pred_instances"):
        return list(_from_instances(result.pred_instances))
    if hasattr(result, "pred_panoptic_seg"):
        result = {"pan_results": result.pred_panoptic_seg.sem_seg[0].cpu()}
    if isinstance(result, dict) and "ins_results" in result:
        result = result["ins_results"]
    boxes, masks = result[:2] if isinstance(result, tuple) and len(result) > 1 else (result, None)
    if _is_boxes(boxes):
        return list(_from_classes(boxes, masks[0] if isinstance(masks, tuple) else masks))
    return list(_from_anything(result, "result"))


def _is_boxes(value: Any) -> bool:
    return isinstance(value, list) and all(getattr(one, "ndim", 0) == 2 for one in value)


def _from_instances(instances: Any) -> Iterator[dict[str, Any]]:
    boxes = getattr(instances.bboxes, "tensor", instances.bboxes)
    for index, score in enumerate(instances.scores.tolist()):
        mask = instances.masks[index] if "masks" in instances else None
        yield _one(int(instances.labels[index]), score, boxes[index].tolist(), mask)


def _from_classes(boxes: list[Any], masks: Any) -> Iterator[dict[str, Any]]:
    has_masks = isinstance(masks, list) and list(map(len, masks)) == list(map(len, boxes))
    for label, rows in enumerate(boxes):
        for index, (*box, score) in enumerate(rows.tolist()):
            yield _one(label, score, box, masks[label][index] if has_masks else None)


def _one(label: Any, score: float, box: list[float], mask: Any) -> dict[str, Any]:
    if isinstance(mask, dict):
        from pycocotools.mask import decode

        mask = decode(mask)
    area = None if mask is None else float(mask.sum())
    return {"label": label, "score": score, "box": box, "area": area}


def _from_anything(value: Any, name: str) -> Iterator[dict[str, Any]]:
    """A result of the project's own design: each array counts as a detection, by size and mean."""
    if isinstance(value, (list, tuple)) and not all(map(np.isscalar, value)):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _from_anything(item, f"{name}[{key!r}]")
        return
    array = np.asarray(value)
    if array.size and array.dtype.kind in "biuf":
        yield _one(name, float(np.abs(array.astype(float)).mean()), list(array.shape), None)
