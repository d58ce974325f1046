"""Lets a transform that is written for mmdet 2.x's ``results`` run in an mmdet 3 pipeline."""

from __future__ import annotations

import functools
from typing import Any, Callable

import numpy as np
from mmdet.structures.bbox import HorizontalBoxes

RENAMED = dict(gt_semantic_seg="gt_seg_map", filename="img_path")
SHAPES = ("ori_shape", "img_shape", "pad_shape")
LISTS = dict(
    img_fields=("img",),
    bbox_fields=("gt_bboxes_ignore", "gt_bboxes"),
    mask_fields=("gt_masks",),
    seg_fields=("gt_semantic_seg",),
)
VIEW_ONLY = ("img_info", "img_prefix", "ori_filename", *LISTS)


def old_results(method: Callable[..., Any]) -> Callable[..., Any]:
    """Show ``__call__`` the 2.x keys, and turn what it returns back.

    It sees ``gt_bboxes`` as an array without crowd boxes, ``gt_labels``, ``gt_bboxes_ignore``,
    the ``*_fields`` lists, shapes with their channels, and a four-item ``scale_factor``.
    """

    @functools.wraps(method)
    def call(self: Any, results: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if "img_fields" in results and "img_info" in results:  # called by another such transform
            return method(self, results, *args, **kwargs)
        changed = method(self, _as_old(results), *args, **kwargs)
        return None if changed is None else _as_new(changed, results)

    return call


def _as_old(results: dict[str, Any]) -> dict[str, Any]:
    old = dict(results)
    old.update({key: old.pop(new) for key, new in RENAMED.items() if new in old})
    channels = old["img"].shape[2:] if "img" in old else ()
    if "img" in old:
        old.setdefault("pad_shape", old["img"].shape)
    old.update({key: (*old[key][:2], *channels) for key in SHAPES if key in old})
    if "scale_factor" in old:
        old["scale_factor"] = np.resize(np.float32(old["scale_factor"]), 4)
    crowd = old.pop("gt_ignore_flags", None)
    kept: Any = slice(None) if crowd is None else np.flatnonzero(crowd == 0)
    if "gt_bboxes" in old:
        boxes = old["gt_bboxes"]
        boxes = boxes.numpy() if isinstance(boxes, HorizontalBoxes) else boxes
        old["gt_bboxes"] = boxes[kept]
        old["gt_bboxes_ignore"] = boxes[:0] if crowd is None else boxes[crowd != 0]
    if "gt_bboxes_labels" in old:
        old["gt_labels"] = old.pop("gt_bboxes_labels")[kept]
    if "gt_masks" in old and crowd is not None and crowd.any():
        old["gt_masks"] = old["gt_masks"][kept]
    old.update({name: [key for key in keys if key in old] for name, keys in LISTS.items()})
    path = old.get("filename")
    info = dict(filename=path, width=old.get("width"), height=old.get("height"))
    return dict(old, img_info=dict(info, id=old.get("img_id")), img_prefix="", ori_filename=path)


def _as_new(old: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    new = {RENAMED.get(key, key): value for key, value in old.items() if key not in VIEW_ONLY}
    if "pad_shape" not in before:
        new.pop("pad_shape", None)
    new.update({key: tuple(new[key][:2]) for key in SHAPES if key in new})
    if "scale_factor" in new:
        factor = np.resize(new["scale_factor"], 2)
        same = np.array_equal(factor, np.float32(before.get("scale_factor", 0)))
        new["scale_factor"] = before["scale_factor"] if same else tuple(factor.tolist())
    if "gt_labels" in new:
        new["gt_bboxes_labels"] = new.pop("gt_labels")
    if "gt_bboxes" in new:
        _add_crowds(new, new.pop("gt_bboxes_ignore", np.zeros((0, 4))), before)
    return new


def _add_crowds(new: dict[str, Any], crowds: Any, before: dict[str, Any]) -> None:
    count, extra = len(new["gt_bboxes"]), len(crowds)
    boxes = np.concatenate([np.reshape(new["gt_bboxes"], (-1, 4)), crowds]).astype(np.float32)
    as_array = isinstance(before.get("gt_bboxes"), np.ndarray)
    new["gt_bboxes"] = boxes if as_array else HorizontalBoxes(boxes)
    new["gt_ignore_flags"] = np.arange(count + extra) >= count
    if extra and "gt_bboxes_labels" in new:
        flags = before.get("gt_ignore_flags", np.zeros(0))
        known = before["gt_bboxes_labels"][flags != 0] if flags.sum() == extra else np.zeros(extra)
        new["gt_bboxes_labels"] = np.concatenate([new["gt_bboxes_labels"], known]).astype(np.int64)
    if extra and "gt_masks" in new:
        # 2.x kept no masks of crowds; 3.x wants one for each box.
        masks = new["gt_masks"]
        is_bitmap = isinstance(masks.masks, np.ndarray)
        blank = np.zeros((masks.height, masks.width), np.uint8) if is_bitmap else [np.zeros(6)]
        new["gt_masks"] = type(masks)([*masks.masks, *[blank] * extra], masks.height, masks.width)
