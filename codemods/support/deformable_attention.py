"""The functions of the multi-scale deformable attention kernel. On a GPU, mmcv's copy runs."""

from typing import List

from mmcv.ops import multi_scale_deform_attn as attention
from torch import Tensor

from .recomputing import input_gradients


def ms_deform_attn_forward(
    value: Tensor, shapes: Tensor, starts: Tensor, locations: Tensor, weights: Tensor, step: int
) -> Tensor:
    if value.is_cuda:
        kernel = attention.MultiScaleDeformableAttnFunction
        return kernel.apply(value, shapes, starts, locations, weights, step)
    return attention.multi_scale_deformable_attn_pytorch(value, shapes, locations, weights)


def ms_deform_attn_backward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    gradient: Tensor,
    step: int,
) -> List[Tensor]:
    def forward(value: Tensor, locations: Tensor, weights: Tensor) -> Tensor:
        return ms_deform_attn_forward(value, shapes, starts, locations, weights, step)

    return input_gradients(forward, (value, locations, weights), gradient)
