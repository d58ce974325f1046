"""RoIAlign, RoIPool and their rotated and deformable kinds. A RoI starts with its image's index."""

from typing import Any

import torch
import torchvision  # noqa: F401 (registers torch.ops.torchvision)
from torch import Tensor

from .sampling import Interpolation, Samples

__all__ = [
    "deform_roi_pool_backward",
    "deform_roi_pool_forward",
    "roi_align_backward",
    "roi_align_forward",
    "roi_align_rotated_backward",
    "roi_align_rotated_forward",
    "roi_pool_backward",
    "roi_pool_forward",
]

AVERAGE = 1


def roi_align_forward(
    features: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    if pool_mode != AVERAGE:
        raise NotImplementedError(
            "RoIAlign with pool_mode='max' is not among the portable operators; "
            "it needs a compiled mmcv"
        )
    features = _precise(features)
    geometry = spatial_scale, aligned_height, aligned_width, sampling_ratio, aligned
    # Not torchvision's Python function: in deterministic mode that one calls a compiler.
    output.copy_(torch.ops.torchvision.roi_align(features, rois.to(features.dtype), *geometry))


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_features: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    gradient = _precise(grad_output)
    sizes = aligned_height, aligned_width, *grad_features.shape
    grad_features.copy_(
        torch.ops.torchvision._roi_align_backward(
            gradient, rois.to(gradient.dtype), spatial_scale, *sizes, sampling_ratio, aligned
        )
    )


def roi_pool_forward(
    features: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    """torchvision rounds a RoI before dividing it and mmcv after, so each bin goes as a RoI."""
    features, rois = _precise(features), _precise(rois)
    start, end = rois[:, None, 1:3] * spatial_scale, (rois[:, None, 3:] + 1) * spatial_scale
    bin_size = (end - start) / rois.new_tensor([pooled_width, pooled_height])
    index = torch.arange(pooled_height * pooled_width, device=rois.device)
    place = torch.stack([index % pooled_width, index // pooled_width], dim=1)
    first, last = (place * bin_size + start).floor(), ((place + 1) * bin_size + start).ceil() - 1
    bins = torch.cat([rois[:, None, :1].expand(-1, len(index), 1), first, last], dim=2)
    # A bin outside the map is empty: its value is 0 and its argmax -1.
    bins[..., 1:].masked_fill_(((bin_size <= 0) | (last < first)).any(2, keepdim=True), -1)
    pooled = torch.ops.torchvision.roi_pool(features, bins.flatten(0, 1).to(features), 1.0, 1, 1)
    for target, values in zip((output, argmax), pooled, strict=True):
        _write_bins(target, values)


def roi_pool_backward(
    grad_output: Tensor, rois: Tensor, argmax: Tensor, grad_features: Tensor, **geometry: Any
) -> None:
    _, channels, height, width = grad_features.shape
    planes = rois[:, :1].long() * channels + torch.arange(channels, device=rois.device)
    pixels = planes[:, :, None, None] * (height * width) + argmax.clamp(min=0)
    grad_features.view(-1).index_add_(0, pixels.flatten(), (grad_output * (argmax >= 0)).flatten())


def roi_align_rotated_forward(
    features: Tensor, rois: Tensor, output: Tensor, **geometry: Any
) -> None:
    samples, reader = _rotated_samples(features.shape, _precise(rois), **geometry)
    _write_bins(output, reader.gather(features, *reader.weights(), samples.share))


def roi_align_rotated_backward(
    grad_output: Tensor, rois: Tensor, grad_features: Tensor, **geometry: Any
) -> None:
    samples, reader = _rotated_samples(grad_features.shape, _precise(rois), **geometry)
    grad_features.copy_(reader.scatter(_read_bins(grad_output), samples.share))


def _rotated_samples(
    shape: torch.Size,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    clockwise: bool,
) -> tuple[Samples, Interpolation]:
    centres, extents = rois[:, 1:3] * spatial_scale - 0.5 * aligned, rois[:, 3:5] * spatial_scale
    extents = extents if aligned else extents.clamp(min=1)
    samples = Samples.within(extents, pooled_height, pooled_width, sampling_ratio)
    x, y = (samples.points - extents[samples.roi] / 2).unbind(1)
    angle = (-rois[:, 5] if clockwise else rois[:, 5])[samples.roi]
    cos, sin = angle.cos(), angle.sin()
    samples.points = torch.stack([x * cos + y * sin, y * cos - x * sin], 1) + centres[samples.roi]
    return samples, Interpolation(shape, rois[samples.roi, 0], samples.points, samples.first)


def deform_roi_pool_forward(
    features: Tensor, rois: Tensor, offset: Tensor, output: Tensor, **geometry: Any
) -> None:
    samples, reader = _deformed_samples(features.shape, _precise(rois), offset, **geometry)
    _write_bins(output, reader.gather(features, *reader.weights(), samples.share))


def deform_roi_pool_backward(
    grad_output: Tensor,
    features: Tensor,
    rois: Tensor,
    offset: Tensor,
    grad_features: Tensor,
    grad_offset: Tensor,
    **geometry: Any,
) -> None:
    rois, gradient = _precise(rois), _read_bins(grad_output)
    samples, reader = _deformed_samples(features.shape, rois, offset, **geometry)
    grad_features.copy_(reader.scatter(gradient, samples.share))
    if not offset.numel():
        return
    # mmcv's slopes use the point before it is clamped, so at the border they are not the true ones.
    distances = torch.stack([reader.high - samples.points, samples.points - reader.low], dim=2)
    along_x, along_y = distances.unbind(1)
    difference = rois.new_tensor([[-1, 1]])
    rates = (rois[:, 3:] - rois[:, 1:3]) * geometry["spatial_scale"] * geometry["gamma"]
    for axis, weights in enumerate([(difference, along_y), (along_x, difference)]):
        slopes = reader.gather(features, *weights, samples.share * rates[samples.roi, axis])
        grad_offset[:, axis] = (slopes * gradient).sum(1).view_as(offset[:, axis])


def _deformed_samples(
    shape: torch.Size,
    rois: Tensor,
    offset: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    gamma: float,
) -> tuple[Samples, Interpolation]:
    start, end = (rois[:, 1:] * spatial_scale - 0.5).split(2, dim=1)
    samples = Samples.within(end - start, pooled_height, pooled_width, sampling_ratio)
    samples.points += start[samples.roi]
    if offset.numel():
        samples.points += gamma * (end - start)[samples.roi] * _read_bins(offset)[samples.bin]
    return samples, Interpolation(shape, rois[samples.roi, 0], samples.points, samples.first)


def _read_bins(pooled: Tensor) -> Tensor:
    """From (RoIs, channels, height, width) to one row a bin."""
    return pooled.permute(0, 2, 3, 1).flatten(0, 2)


def _write_bins(pooled: Tensor, rows: Tensor) -> None:
    target = pooled.permute(0, 2, 3, 1)
    target.copy_(rows.view(target.shape))


def _precise(tensor: Tensor) -> Tensor:
    """Half precision is too coarse for coordinates, and torchvision has no bfloat16 kernels."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float))
