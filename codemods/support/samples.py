"""The arguments of a 2.x ``forward_train``, taken from mmdet 3's data samples."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import numpy as np
import torch

from .containers import DataContainer, collate, to_device

SEGMENTATION_IGNORED = 255


def image_metas(samples: Sequence[Any], channels: int = 3) -> list[dict[str, Any]]:
    """``img_metas``: shapes end in the channels, and ``scale_factor`` has four items."""
    metas = []
    for sample in samples:
        meta = {"flip": False, "flip_direction": None, **sample.metainfo}
        for key in meta.keys() & {"ori_shape", "img_shape", "pad_shape"}:
            meta[key] = (*sample.get(key)[:2], channels)
        meta["scale_factor"] = np.resize(np.float32(sample.get("scale_factor", 1.0)), 4)
        path = sample.get("img_path")
        metas.append({"filename": path, "ori_filename": path and Path(path).name, **meta})
    return metas


def batch_field(samples: Sequence[Any], name: str, device: Any) -> Any:
    """One field of the batch, as 2.x collated it; None if the pipeline did not give it."""
    values = [_field(sample, name) for sample in samples]
    if values[0] is None:
        return None
    return to_device(collate(values, len(values)), torch.device(device))


def _field(sample: Any, name: str) -> Any:
    instances = sample.get("gt_instances", {})
    if name == "gt_semantic_seg" and "gt_sem_seg" in sample:
        return DataContainer(sample.gt_sem_seg.sem_seg, True, SEGMENTATION_IGNORED)
    if name == "gt_masks" and "masks" in instances:
        return DataContainer(_padded(instances.masks, sample.pad_shape), cpu_only=True)
    if name == "gt_labels" and "labels" in instances:
        return DataContainer(instances.labels)
    holders = dict(gt_bboxes="gt_instances", gt_bboxes_ignore="ignored_instances")
    if name in ("gt_bboxes", "gt_bboxes_ignore", "proposals"):
        boxes = sample.get(holders.get(name, name), {}).get("bboxes")
        return None if boxes is None else DataContainer(getattr(boxes, "tensor", boxes))
    return sample.get(name)


def _padded(masks: Any, shape: tuple[int, int]) -> Any:
    """Masks had their own image's padding, not that of the whole batch."""
    height, width = shape[:2]
    if masks.height > height or masks.width > width:
        return masks.crop(np.array([0, 0, width, height]))
    return masks.pad((height, width))
