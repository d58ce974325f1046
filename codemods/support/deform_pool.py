"""The old deformable RoI pooling in plain torch; mmcv's samples at other points."""

from typing import Any, Optional, Tuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules.utils import _pair


def deform_roi_pooling(
    data: Tensor,
    rois: Tensor,
    offset: Tensor,
    spatial_scale: float,
    out_size: Any,
    out_channels: int,
    no_trans: bool,
    group_size: int = 1,
    part_size: Optional[int] = None,
    sample_per_part: int = 4,
    trans_std: float = 0.0,
) -> Tensor:
    size = _pair(out_size)[0]
    rois = rois.detach().float()
    bins = torch.arange(size, device=data.device)
    if no_trans:
        shifts = rois.new_zeros(len(rois), 2, size, size)
    else:
        part = (bins / size * _pair(part_size or size)[0]).long()
        shifts = offset[:, :, part][:, :, :, part].float() * trans_std

    # Each pair of offset channels moves its own share of the output channels.
    features = data[:, : out_channels * group_size**2].float().chunk(shifts.size(1) // 2, dim=1)
    pooled = [
        _pool(share, rois[:, 0], *_bin_grid(rois, shift, spatial_scale), sample_per_part)
        for share, shift in zip(features, shifts.split(2, dim=1))
    ]
    output = torch.cat(pooled, dim=1)
    if group_size > 1:
        # Position-sensitive pooling: each bin reads the channel of its own group.
        group = (bins * group_size / size).long()
        output = output.view(len(rois), out_channels, group_size, group_size, size, size)
        output = output[:, :, group[:, None], group, bins[:, None], bins]
    return output.to(data.dtype)


def _bin_grid(rois: Tensor, shift: Tensor, scale: float) -> Tuple[Tensor, Tensor]:
    """The (x, y) of each bin's first sample, (rois, size, size, 2), and the bins' extent."""
    size = shift.size(-1)
    corners = rois[:, 1:].sign() * (rois[:, 1:].abs() + 0.5).floor()  # halves round away from zero
    start = (corners[:, :2] * scale - 0.5)[:, None, None]
    end = ((corners[:, 2:] + 1) * scale - 0.5)[:, None, None]
    extent = (end - start).clamp(min=0.1)
    steps = torch.arange(size, device=rois.device).expand(size, size)
    index = torch.stack([steps, steps.t()], dim=-1)
    return index * (extent / size) + start + shift.permute(0, 2, 3, 1) * extent, extent / size


def _pool(features: Tensor, images: Tensor, first: Tensor, extent: Tensor, samples: int) -> Tensor:
    """The mean over those of a bin's samples that fall on the feature map."""
    size = first.size(1)
    last = first.new_tensor([features.size(3) - 1, features.size(2) - 1])
    steps = torch.arange(samples, device=first.device)
    within_bin = torch.cartesian_prod(steps, steps) * (extent / samples)[:, :, :, None]
    points = first[:, :, :, None] + within_bin
    inside = ((points >= -0.5) & (points <= last + 0.5)).all(dim=-1)
    weights = inside / inside.sum(dim=-1, keepdim=True).clamp(min=1)
    points = torch.minimum(points.clamp(min=0), last)
    # The kernel gave the offset no gradient where a sample lies exactly on a pixel.
    points = torch.where(points == points.round(), points.detach(), points)
    grid = points / last.clamp(min=1) * 2 - 1

    output = features.new_zeros(len(first), features.size(1), size, size)
    for image, feature in enumerate(features):
        own = images == image
        total = 0
        # One row of samples at a time bounds the memory.
        for row, weight in zip(grid[own].split(samples, 3), weights[own].split(samples, 3)):
            flat = row.reshape(1, -1, samples, 2)
            values = functional.grid_sample(feature[None], flat, align_corners=True)
            total = total + (values.view(len(feature), *weight.shape) * weight).sum(dim=-1)
        output[own] = torch.transpose(total, 0, 1)
    return output
