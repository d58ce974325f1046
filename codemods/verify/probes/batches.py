"""One made-up batch, in the form that each series' pipeline gives to a model."""

from __future__ import annotations

import importlib
from typing import Any, Iterator

import numpy as np
import torch

#: Not square, and scaled unevenly, so that no two of their numbers can be swapped unnoticed.
_SHAPES = (((250, 230), (200, 192)), ((216, 254), (160, 200)))
_BOXES = (
    ((21.5, 30.2, 201.1, 180.7), (120.3, 101.4, 171.6, 190.9), (8.2, 190.6, 44.9, 221.3)),
    ((60.7, 12.1, 240.4, 199.8), (15.3, 80.5, 90.2, 141.6)),
)


def sections(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, (list, tuple)) else ():
        yield from sections(item)


class Batch:
    def __init__(self, cfg: Any, is_old: bool, side: int) -> None:
        self.is_old, self.side = is_old, side
        noise = np.random.RandomState(0).standard_normal((2, 3, self.side, self.side))
        self.images = torch.from_numpy(noise).float()
        loading = cfg.data.train if is_old else cfg.train_dataloader
        steps = {str(one.get("type")): one for one in sections(loading)}
        asked = [one for one in sections(loading) if "Annotations" in str(one.get("type"))]
        self.has_masks = any(one.get("with_mask") for one in asked)
        self.has_segments = any(one.get("with_seg") for one in asked)
        self.segment_scale = steps.get("SegRescale", {}).get("scale_factor", 1)
        counts = [one["num_classes"] for one in sections(cfg.model) if one.get("num_classes")]
        self.classes = min([count for count in counts if count > 1] or [1])

    def losses(self, model: Any) -> dict[str, Any]:
        if not self.is_old:
            return model(self.images, [self._sample(0), self._sample(1)], mode="loss")
        given = [self._annotations(index) for index in (0, 1)]
        fields: dict[str, Any] = {key: [one[key] for one in given] for key in given[0]}
        if self.has_segments:
            fields["gt_semantic_seg"] = torch.stack(fields["gt_semantic_seg"])
        return model(self.images, [self._meta(0), self._meta(1)], **fields)

    def predictions(self, model: Any) -> Iterator[Any]:
        for index, image in enumerate(self.images.split(1)):
            if self.is_old:
                yield model([image], [[self._meta(index)]], return_loss=False, rescale=True)
            else:
                yield model(image, [self._sample(index)], mode="predict")

    def _meta(self, index: int) -> dict[str, Any]:
        (height, width), (old_height, old_width) = _SHAPES[index]
        scale: Any = (width / old_width, height / old_height)
        channels = (3,) if self.is_old else ()
        return dict(
            img_shape=(height, width, *channels),
            ori_shape=(old_height, old_width, *channels),
            pad_shape=(self.side, self.side, *channels),
            batch_input_shape=(self.side, self.side),
            scale_factor=np.float32(scale * 2) if self.is_old else scale,
            border=np.float32([0, height, 0, width]),
            flip=False,
            flip_direction=None,
        )

    def _annotations(self, index: int) -> dict[str, Any]:
        boxes = torch.tensor(_BOXES[index])
        found = dict(gt_bboxes=boxes, gt_labels=(torch.arange(len(boxes)) + index) % self.classes)
        drawn = np.zeros((len(boxes), self.side, self.side), np.uint8)
        for mask, (left, top, right, bottom) in zip(drawn, boxes.int().tolist()):
            mask[top:bottom, left:right] = np.tri(bottom - top, right - left, (right - left) // 2)
        if self.has_masks:
            home = "mmdet.core" if self.is_old else "mmdet.structures.mask"
            found["gt_masks"] = importlib.import_module(home).BitmapMasks(
                drawn, self.side, self.side
            )
        if self.has_segments:
            step = round(1 / self.segment_scale)
            found["gt_semantic_seg"] = torch.from_numpy(
                drawn.sum(0)[None, ::step, ::step].astype(int)
            )
        return found

    def _sample(self, index: int) -> Any:
        structures = importlib.import_module("mmengine.structures")
        sample = importlib.import_module("mmdet.structures").DetDataSample(
            metainfo=self._meta(index)
        )
        fields = {key[len("gt_") :]: value for key, value in self._annotations(index).items()}
        if self.has_segments:
            sample.gt_sem_seg = structures.PixelData(sem_seg=fields.pop("semantic_seg"))
        sample.gt_instances = structures.InstanceData(**fields)
        sample.ignored_instances = structures.InstanceData(bboxes=torch.zeros(0, 4))
        return sample
