"""For scripts that read the fields of a 2.x sample or batch, or hand them to a detector."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.dataset import pseudo_collate
from mmengine.structures import InstanceData

from .results import results_by_class
from .samples import batch_field, image_metas


def field(item: dict[str, Any], name: str, cfg: Any = None) -> Any:
    """What the container of this name held. With ``cfg``, images are normalised and padded."""
    is_batch = isinstance(item["data_samples"], list)
    batch = copy.deepcopy(item if is_batch else pseudo_collate([item]))
    settings = cfg and (cfg.model.get("data_preprocessor") or cfg.get("data_preprocessor"))
    if settings:
        batch = MODELS.build(settings)(batch, False)
    if name == "img":
        values = batch["inputs"]
    elif name == "img_metas":
        values = image_metas(batch["data_samples"])
        for meta in values if settings and "mean" in settings else ():
            mean, std = (np.array(settings[key], np.float32) for key in ("mean", "std"))
            meta["img_norm_cfg"] = dict(
                mean=mean, std=std, to_rgb=settings.get("bgr_to_rgb", False)
            )
    else:
        values = batch_field(batch["data_samples"], name, "cpu")
    return values if is_batch else values[0]


def run_detector(
    model: Any,
    img: Any = None,
    img_metas: Any = None,
    return_loss: bool = True,
    rescale: bool = False,
    **fields: Any,
) -> Any:
    """What calling a 2.x detector gave, for images that are normalised or for a 3.x batch."""
    if not hasattr(model, "data_preprocessor"):  # a wrapper, which takes 3.x batches itself
        if img is None:
            return model(return_loss=return_loss, rescale=rescale, **fields)
        model = model.module
    if img is None:
        batch = model.data_preprocessor(fields, return_loss)
        img, samples = batch["inputs"], batch["data_samples"]
    else:
        if not return_loss:
            (img,), (img_metas,) = img, img_metas  # one entry: 3.x augments with DetTTAModel
        samples = [_sample(img, meta, fields, index) for index, meta in enumerate(img_metas)]
    if return_loss:
        return model(img, samples, mode="loss")
    return results_by_class(model, model.predict(img, samples, rescale=rescale))


def _sample(images: Any, meta: dict[str, Any], fields: dict[str, Any], index: int) -> Any:
    size = tuple(images.shape[-2:])
    shapes = {
        key: tuple(meta.get(key, size)[:2]) for key in ("img_shape", "ori_shape", "pad_shape")
    }
    scale = tuple(np.resize(meta.get("scale_factor", 1.0), 2).tolist())
    sample = DetDataSample(
        metainfo=dict(meta, **shapes, scale_factor=scale, batch_input_shape=size)
    )
    names = [name for name in ("bboxes", "labels", "masks") if f"gt_{name}" in fields]
    sample.gt_instances = InstanceData(**{name: fields[f"gt_{name}"][index] for name in names})
    if fields.get("gt_bboxes_ignore") is not None:
        sample.ignored_instances = InstanceData(bboxes=fields["gt_bboxes_ignore"][index])
    return sample
