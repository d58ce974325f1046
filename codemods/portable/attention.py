"""Multi-scale deformable attention.

`value` is (batch, keys, heads, channels), `locations` (batch, queries, heads, levels, points, 2)
and `weights` the same without the last axis. Working one level at a time bounds the memory.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

__all__ = ["ms_deform_attn_backward", "ms_deform_attn_forward"]


def ms_deform_attn_forward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    im2col_step: int,
) -> Tensor:
    levels = [_attend(*level) for level in _by_level(shapes, value, locations, weights)]
    return torch.stack(levels).sum(0).to(value.dtype)


def ms_deform_attn_backward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    grad_output: Tensor,
    grad_value: Tensor,
    grad_locations: Tensor,
    grad_weights: Tensor,
    im2col_step: int,
) -> None:
    levels = _by_level(shapes, value, locations, weights)
    results = _by_level(shapes, grad_value, grad_locations, grad_weights)
    for level, targets in zip(levels, results, strict=True):
        inputs = [tensor.detach().requires_grad_() for tensor in level]
        with torch.enable_grad():
            gradients = torch.autograd.grad(_attend(*inputs), inputs, grad_output)
        for target, gradient in zip(targets, gradients, strict=True):
            target.copy_(gradient)


def _by_level(
    shapes: Tensor, value: Tensor, locations: Tensor, weights: Tensor
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Views of each level's part, with the keys as a map."""
    sizes = shapes.tolist()
    maps = value.split([height * width for height, width in sizes], dim=1)
    for level, size in enumerate(sizes):
        yield maps[level].unflatten(1, size), locations[:, :, :, level], weights[:, :, :, level]


def _attend(value: Tensor, locations: Tensor, weights: Tensor) -> Tensor:
    precise = torch.promote_types(value.dtype, torch.float)
    maps = value.to(precise).permute(0, 3, 4, 1, 2).flatten(0, 1)
    grid = (2 * locations.to(precise) - 1).transpose(1, 2).flatten(0, 1)
    samples = grid_sample(maps, grid, align_corners=False)
    attended = (samples * weights.transpose(1, 2).flatten(0, 1)[:, None]).sum(-1)
    return attended.unflatten(0, (len(value), -1)).flatten(1, 2).transpose(1, 2).contiguous()
