"""The validation metrics of made-up detections, which are the same on every stack.

The model's own would score zero with random weights, whatever the metric.
"""

from __future__ import annotations

import json
import multiprocessing.pool
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from . import datasets, synthetic
from .isolation import Unmeasurable
from .session import Session

MOST_IMAGES = 100
_HOOK_OPTIONS = {
    *("interval", "start", "by_epoch", "dynamic_intervals", "save_best", "rule", "out_dir"),
    *("gpu_collect", "tmpdir", "broadcast_bn_buffer", "greater_keys", "less_keys", "type"),
}


class Found(NamedTuple):
    boxes: Any
    scores: Any
    labels: Any
    masks: Any


def score(session: Session, source: str, folder: Path) -> dict[str, Any]:
    """`source` says which files the validation set reads so far; see datasets.py."""
    if source == datasets.STAND_IN:
        raise Unmeasurable("its dataset class cannot read the synthetic files")
    if source == datasets.OWN:  # the detections must lie near the objects
        plan = dict(train=datasets.OWN, val=datasets.SYNTHETIC, test=datasets.OWN)
        datasets.redirect(session.cfg, plan, folder)
    dataset = session.test_dataset("val")
    if len(dataset) > MOST_IMAGES:
        raise Unmeasurable("its validation set cannot be pointed at the synthetic files")
    vars(multiprocessing.pool)["Pool"] = _InThisProcess
    if session.native:
        metrics = _with_evaluator(session, dataset, folder)
    else:
        metrics = _with_dataset(session, dataset, folder)
    return {
        key.rpartition("/")[2]: float(value)
        for key, value in (metrics or {}).items()
        if isinstance(value, (float, np.number))
    }


def _with_evaluator(session: Session, dataset: Any, folder: Path) -> Any:
    from mmengine.structures import InstanceData

    if not session.cfg.get("val_evaluator"):
        return None
    evaluator = session.runner.build_evaluator(session.cfg.val_evaluator)
    evaluator.dataset_meta = dataset.metainfo
    for index in range(len(dataset)):
        sample = dataset[index]["data_samples"]
        found = _detect(session, sample.get("img_path"), index, folder)
        fields = dict(zip(("bboxes", "scores", "labels", "masks"), map(torch.from_numpy, found)))
        if "segm" not in str(session.cfg.val_evaluator):
            del fields["masks"]
        sample.pred_instances = InstanceData(**fields)
        evaluator.process([sample])
    return evaluator.evaluate(len(dataset))


def _with_dataset(session: Session, dataset: Any, folder: Path) -> Any:
    if not hasattr(dataset, "evaluate"):
        raise Unmeasurable(f"{type(dataset).__name__} has no `evaluate`")
    stated = session.cfg.get("evaluation") or session.cfg.get("val_evaluator") or {}
    options = {key: stated[key] for key in stated if key not in _HOOK_OPTIONS}
    for hook in session.evaluation_hooks:
        options = getattr(hook, "eval_kwargs", options)
    infos = getattr(dataset, "data_infos", None) or getattr(dataset, "img_infos", None)
    results = []
    for index in range(len(dataset)):
        found = _detect(session, infos and infos[index].get("filename"), index, folder)
        results.append(_by_class(found, len(dataset.CLASSES), "segm" in str(options)))
    return dataset.evaluate(results, **options)


def _by_class(found: Found, classes: int, with_masks: bool) -> Any:
    chosen = [found.labels == label for label in range(classes)]
    boxes = [np.column_stack([found.boxes, found.scores])[one] for one in chosen]
    if not with_masks:
        return boxes
    from pycocotools.mask import encode

    masks = found.masks.astype("uint8")
    return boxes, [[encode(np.asfortranarray(mask)) for mask in masks[one]] for one in chosen]


def _detect(session: Session, file: Any, index: int, folder: Path) -> Found:
    stem, listing = Path(file or "").stem, folder / "coco.json"
    image = (int(stem) if stem.isdigit() else index) % len(synthetic.SIZES)
    classes = len(json.loads(listing.read_bytes())["categories"]) if listing.exists() else 1
    boxes, scores, labels, masks = synthetic.detections(image, classes)
    if any(Path(str(one["ann_file"])).is_dir() for one in datasets.sources(session.cfg, "val")):
        starts, ends = boxes[:, :2], boxes[:, 2:]  # DOTA's boxes: centre, size and angle
        boxes = np.hstack([(starts + ends) / 2, ends - starts, 0 * boxes[:, :1]])
    return Found(boxes, scores, labels, masks)


class _InThisProcess:
    """Metrics start pools whose every process would import torch."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.close = self.join = self.terminate = lambda: None

    def __enter__(self) -> _InThisProcess:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def starmap(self, function: Any, items: Any, *rest: Any) -> list[Any]:
        return list(starmap(function, items))

    def map(self, function: Any, items: Any, *rest: Any) -> list[Any]:
        return list(map(function, items))

    imap = map
