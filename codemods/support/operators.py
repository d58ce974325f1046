"""The operators that mmdet used to compile, with their old arithmetic.

mmcv's defaults count box sides without the extra pixel. They train, and give other numbers.
"""

from typing import Any, List, Optional, Tuple

import numpy as np
import torch
from mmcv import ops
from torch import Tensor
from torch.nn import functional
from torch.nn.modules.utils import _pair

from .deform_pool import deform_roi_pooling as deform_roi_pooling

SOFT_NMS_METHODS = {0: "naive", 1: "linear", 2: "gaussian"}


def legacy_roi_align(
    features: Tensor, rois: Tensor, out_size: Any, spatial_scale: float, sample_num: int = 0
) -> Tensor:
    """Version 1: boxes include their last pixel, and sampling is not centred."""
    boxes = rois.detach().float()
    ends = torch.maximum(boxes[:, 3:] + 1, boxes[:, 1:3])
    corners = torch.cat([boxes[:, 1:3], ends], dim=1) + 0.5 / spatial_scale
    shifted = torch.cat([boxes[:, :1], corners], dim=1)
    return roi_align(features, shifted, out_size, spatial_scale, sample_num)


def roi_align(
    features: Tensor,
    rois: Tensor,
    out_size: Any,
    spatial_scale: float,
    sample_num: int = 0,
    aligned: bool = True,
) -> Tensor:
    """With `aligned=False` this is version 1, which mmcv's `aligned=False` is not."""
    if not aligned:
        return legacy_roi_align(features, rois, out_size, spatial_scale, sample_num)
    features, rois = features.contiguous(), rois.to(features.dtype).contiguous()
    return ops.roi_align(features, rois, _pair(out_size), spatial_scale, sample_num, "avg", True)


def roi_pool(features: Tensor, rois: Tensor, out_size: Any, spatial_scale: float) -> Tensor:
    return ops.roi_pool(features, rois, _pair(out_size), spatial_scale)


def nms(dets: Tensor, iou_thr: float, offset: int = 1, by_score: bool = False) -> Tensor:
    """Indices of the kept boxes. They were in input order, and the RPN slices them."""
    boxes, scores = dets[:, :4].float().contiguous(), dets[:, 4].float().contiguous()
    _, kept = ops.nms(boxes.detach(), scores.detach(), iou_thr, offset=offset)
    return kept if by_score else kept.sort().values


def nms_arrays(dets: np.ndarray, thresh: float, device_id: Optional[int] = None) -> List[int]:
    """The Cython versions took arrays, and listed the kept boxes by score."""
    device = "cpu" if device_id is None else f"cuda:{device_id}"
    return list(nms(torch.from_numpy(dets).to(device), thresh, by_score=True).tolist())


def soft_nms(
    dets: Tensor, iou_thr: float, method: int, sigma: float, min_score: float, offset: int = 1
) -> Tensor:
    """Rows of box, decayed score and index."""
    boxes, scores = dets[:, :4].float().contiguous(), dets[:, 4].float().contiguous()
    # mmcv also decays a box whose overlap equals the threshold.
    threshold = float(np.nextafter(np.float32(iou_thr), np.float32(2)))
    name = SOFT_NMS_METHODS[method]
    kept, indices = ops.soft_nms(boxes, scores, threshold, sigma, min_score, name, offset)
    return torch.cat([kept, indices[:, None].to(kept.dtype)], dim=1)


def soft_nms_arrays(
    boxes_in: np.ndarray,
    iou_thr: float,
    method: int = 1,
    sigma: float = 0.5,
    min_score: float = 0.001,
) -> Tuple[np.ndarray, np.ndarray]:
    rows = soft_nms(torch.from_numpy(boxes_in), iou_thr, method, sigma, min_score).numpy()
    return rows[:, :5], rows[:, 5].astype(np.int64)


def legacy_focal_loss(
    logits: Tensor, labels: Tensor, gamma: float = 2.0, alpha: float = 0.25
) -> Tensor:
    """Label 0 is background, k is column k - 1, and a negative label is ignored."""
    shifted = torch.where(labels == 0, torch.full_like(labels, logits.size(1)), labels - 1)
    return focal_loss(logits, shifted, gamma, alpha)


def focal_loss(logits: Tensor, labels: Tensor, gamma: float = 2.0, alpha: float = 0.25) -> Tensor:
    """Unreduced. Label k is column k, a larger one is background, a negative one is ignored."""
    return _FocalLoss.apply(logits, labels, gamma, alpha)


class _FocalLoss(torch.autograd.Function):
    """Keeps only its inputs for the backward pass; autograd would keep eight times the logits."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor, gamma: float, alpha: float) -> Tensor:
        ctx.save_for_backward(logits, labels)
        ctx.settings = gamma, alpha
        _, margin, weight = _focal_terms(logits, labels, gamma, alpha)
        return -weight * functional.logsigmoid(margin)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tuple[Tensor, None, None, None]:
        positive, margin, weight = _focal_terms(*ctx.saved_tensors, *ctx.settings)
        gamma, sure = ctx.settings[0], torch.sigmoid(margin)
        slope = weight * (gamma * sure * functional.logsigmoid(margin) - torch.sigmoid(-margin))
        return gradient * torch.where(positive, slope, -slope), None, None, None


def _focal_terms(
    logits: Tensor, labels: Tensor, gamma: float, alpha: float
) -> Tuple[Tensor, Tensor, Tensor]:
    """Where the label is, the logit in favour of the right answer, and the weight of its loss."""
    positive = labels[:, None] == torch.arange(logits.size(1), device=logits.device)
    margin = torch.where(positive, logits, -logits)
    share = (positive * alpha + ~positive * (1 - alpha)) * (labels[:, None] >= 0)
    return positive, margin, share.to(logits.dtype) * torch.sigmoid(-margin) ** gamma


def deform_conv(
    features: Tensor,
    offset: Tensor,
    weight: Tensor,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    deformable_groups: int = 1,
    im2col_step: int = 64,
) -> Tensor:
    geometry = stride, padding, dilation, groups, deformable_groups
    rows, columns = offset.shape[2:]
    if min(features.shape[2:]) < (side := max(weight.shape[2:])):
        # The kernel refuses so small a map. It reads zeros beyond the edge anyway.
        down, across = _pair(stride)
        features = functional.pad(features, (0, side * across, 0, side * down))
        offset = functional.pad(offset, (0, side, 0, side))
    features, offset = features.contiguous(), offset.contiguous()
    result = ops.deform_conv2d(features, offset, weight, *geometry, False, im2col_step)
    return result if result.shape[2:] == (rows, columns) else result[..., :rows, :columns]


def modulated_deform_conv(
    features: Tensor,
    offset: Tensor,
    mask: Tensor,
    weight: Tensor,
    bias: Optional[Tensor] = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    deformable_groups: int = 1,
) -> Tensor:
    geometry = stride, padding, dilation, groups, deformable_groups
    features, offset, mask = features.contiguous(), offset.contiguous(), mask.contiguous()
    return ops.modulated_deform_conv2d(features, offset, mask, weight, bias, *geometry)


def masked_conv2d(
    features: Tensor, mask: Tensor, weight: Tensor, bias: Tensor, padding: Any = 0, stride: Any = 1
) -> Tensor:
    return functional.conv2d(features, weight, bias, stride, padding) * (mask[:, None] > 0)


def bottom_pool(features: Tensor) -> Tensor:
    return features.cummax(2).values


def right_pool(features: Tensor) -> Tensor:
    return features.cummax(3).values


def top_pool(features: Tensor) -> Tensor:
    return bottom_pool(features.flip(2)).flip(2)


def left_pool(features: Tensor) -> Tensor:
    return right_pool(features.flip(3)).flip(3)


def carafe(
    features: Tensor, masks: Tensor, kernel_size: int, group_size: int, scale_factor: int
) -> Tensor:
    if features.is_cuda:
        return ops.carafe(features, masks, kernel_size, group_size, scale_factor)
    count, channels, height, width = features.shape
    patches = functional.unfold(features, kernel_size, padding=kernel_size // 2)
    patches = patches.view(count, group_size, -1, kernel_size**2, height, width)
    weights = masks.reshape(count, group_size, -1, height, scale_factor, width, scale_factor)
    output = torch.einsum("ngckhw,ngkhywx->ngchywx", patches, weights)
    return output.reshape(count, channels, height * scale_factor, width * scale_factor)
