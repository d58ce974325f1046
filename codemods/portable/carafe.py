"""CARAFE: each output pixel is a weighted sum of the window around its source pixel.

Going through the window's positions one at a time needs no more memory than the output.
"""

from collections.abc import Iterator
from itertools import product

import torch
from torch import Tensor
from torch.nn.functional import pad

__all__ = ["carafe_backward", "carafe_forward"]


def carafe_forward(
    features: Tensor,
    masks: Tensor,
    saved_features: Tensor,
    scratch_output: Tensor,
    scratch_masks: Tensor,
    output: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    saved_features.copy_(features)
    weights = _phases(masks, group_size, scale_factor).contiguous()
    result = _phases(output, group_size, scale_factor)
    total = result.new_zeros(result.shape)
    windows = _windows(pad(features, [kernel_size // 2] * 4), kernel_size, group_size)
    for window, weight in zip(windows, weights.split(1, dim=2), strict=True):
        total.addcmul_(window, weight)
    result.copy_(total)


def carafe_backward(
    grad_output: Tensor,
    features: Tensor,
    masks: Tensor,
    scratch_output: Tensor,
    scratch_upsampled: Tensor,
    scratch_features: Tensor,
    scratch_masks: Tensor,
    grad_features: Tensor,
    grad_masks: Tensor,
    kernel_size: int,
    group_size: int,
    scale_factor: int,
) -> None:
    margin = kernel_size // 2
    padded = pad(features, [margin] * 4)
    grad_padded = torch.zeros_like(padded)
    gradient = _phases(grad_output, group_size, scale_factor).contiguous()
    positions = zip(
        _windows(padded, kernel_size, group_size),
        _windows(grad_padded, kernel_size, group_size),
        _phases(masks, group_size, scale_factor).contiguous().split(1, dim=2),
        _phases(grad_masks, group_size, scale_factor).split(1, dim=2),
        strict=True,
    )
    for window, grad_window, weight, grad_weight in positions:
        grad_window += (gradient * weight).sum((3, 4), keepdim=True)
        grad_weight.copy_((gradient * window).sum(2, keepdim=True))
    grad_features.copy_(pad(grad_padded, [-margin] * 4))


def _phases(upsampled: Tensor, groups: int, scale: int) -> Tensor:
    """A view as (batch, groups, channels, scale, scale, height, width)."""
    split = upsampled.unflatten(3, (-1, scale)).unflatten(2, (-1, scale)).unflatten(1, (groups, -1))
    return split.permute(0, 1, 2, 4, 6, 3, 5)


def _windows(padded: Tensor, size: int, groups: int) -> Iterator[Tensor]:
    """A view of the features for each position in the window, shaped to go with `_phases`."""
    height, width = padded.size(2) - size + 1, padded.size(3) - size + 1
    grouped = padded.unflatten(1, (groups, -1))[:, :, :, None, None]
    for y, x in product(range(size), repeat=2):
        yield grouped[..., y : y + height, x : x + width]
