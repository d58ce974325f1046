"""A detector's layers run on bare images, for counting operations."""

from __future__ import annotations

from typing import Any

import torch
from mmdet.models import SparseRCNN, TwoStageDetector
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

PROPOSALS = 1000


def forward_dummy(model: Any, img: torch.Tensor) -> Any:
    """Two stages get a fixed number of random proposals, so the count needs no trained weights."""
    if hasattr(model, "forward_dummy"):
        return model.forward_dummy(img)
    shapes = dict.fromkeys(("img_shape", "pad_shape", "batch_input_shape"), tuple(img.shape[2:]))
    samples = [DetDataSample(metainfo=shapes) for _ in img]
    if not isinstance(model, TwoStageDetector) or isinstance(model, SparseRCNN):
        return model._forward(img, samples)
    features = model.extract_feat(img)
    first_stage = (model.rpn_head(features),) if model.with_rpn else ()
    # Sorted, since RoIAlign on the CPU refuses a box of negative size.
    proposals = InstanceData(bboxes=torch.randn(PROPOSALS, 4, device=img.device).sort().values)
    return (*first_stage, model.roi_head.forward(features, [proposals], samples[:1]))
