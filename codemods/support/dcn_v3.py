"""The functions of the DCNv3 kernel in plain torch. Channels come last."""

from typing import Any, List

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from .recomputing import input_gradients


def dcnv3_forward(
    features: Tensor,
    offset: Tensor,
    mask: Tensor,
    kernel_h: int,
    kernel_w: int,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    groups: int,
    group_channels: int,
    offset_scale: float,
    im2col_step: int,
) -> Tensor:
    count, height, width, _ = features.shape
    rows, columns = offset.shape[1:3]
    precise = torch.promote_types(features.dtype, torch.float)

    def by_group(values: Tensor, *sizes: int) -> Tensor:
        split = values.to(precise).reshape(count, *values.shape[1:3], groups, *sizes)
        return split.movedim(3, 1).flatten(0, 1)

    maps = by_group(features, group_channels).permute(0, 3, 1, 2)
    # The kernel counts its points column by column.
    shifts, weights = by_group(offset, kernel_w, kernel_h, 2), by_group(mask, kernel_w, kernel_h)
    reach_x, reach_y = dilation_w * (kernel_w - 1) // 2, dilation_h * (kernel_h - 1) // 2
    centre_x = torch.arange(columns, device=maps.device) * stride_w + reach_x - pad_w
    centre_y = torch.arange(rows, device=maps.device)[:, None] * stride_h + reach_y - pad_h
    output = maps.new_zeros(count * groups, group_channels, rows, columns)
    for i in range(kernel_w):
        for j in range(kernel_h):
            x = centre_x + (shifts[..., i, j, 0] + (i * dilation_w - reach_x)) * offset_scale
            y = centre_y + (shifts[..., i, j, 1] + (j * dilation_h - reach_y)) * offset_scale
            grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], dim=-1)
            samples = grid_sample(maps, grid, align_corners=False)
            output = output + samples * weights[:, None, ..., i, j]
    output = output.reshape(count, -1, rows, columns).permute(0, 2, 3, 1)
    return output.to(features.dtype).contiguous()


def dcnv3_backward(features: Tensor, offset: Tensor, mask: Tensor, *rest: Any) -> List[Tensor]:
    *settings, gradient, im2col_step = rest

    def forward(*inputs: Any) -> Tensor:
        return dcnv3_forward(*(*inputs, *settings, im2col_step))

    return input_gradients(forward, (features, offset, mask), gradient)
