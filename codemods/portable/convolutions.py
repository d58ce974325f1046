"""Deformable convolutions, on torchvision's kernels, and masked convolution."""

import math
from typing import Any

import torch
import torchvision  # noqa: F401 (registers torch.ops.torchvision)
from torch import Tensor

__all__ = [
    "deform_conv_backward_input",
    "deform_conv_backward_parameters",
    "deform_conv_forward",
    "masked_col2im_forward",
    "masked_im2col_forward",
    "modulated_deform_conv_backward",
    "modulated_deform_conv_forward",
]

FAR_OUTSIDE = 1e6
# What mmcv calls torchvision's arguments: stride, padding, dilation, groups and offset groups.
PLAIN = ("dH", "dW", "padH", "padW", "dilationH", "dilationW", "group", "deformable_group")
MODULATED = (
    *("stride_h", "stride_w", "pad_h", "pad_w", "dilation_h", "dilation_w"),
    *("group", "deformable_group"),
)


def deform_conv_forward(
    features: Tensor, weight: Tensor, offset: Tensor, output: Tensor, *_: Tensor, **sizes: int
) -> None:
    arguments = _arguments(features, weight, offset, None, None, [sizes[key] for key in PLAIN])
    output.copy_(torch.ops.torchvision.deform_conv2d(*arguments))


def deform_conv_backward_input(
    features: Tensor,
    offset: Tensor,
    grad_output: Tensor,
    grad_features: Tensor,
    grad_offset: Tensor,
    weight: Tensor,
    scratch: Tensor,
    **sizes: int,
) -> None:
    geometry = [sizes[key] for key in PLAIN]
    gradients = _gradients(grad_output, features, weight, offset, None, None, geometry)
    grad_features.copy_(gradients[0])
    grad_offset.copy_(gradients[2])
    # torchvision gives all gradients at once, and mmcv asks for the weight's in its next call.
    scratch.resize_(weight.shape).copy_(gradients[1])


def deform_conv_backward_parameters(
    features: Tensor,
    offset: Tensor,
    grad_output: Tensor,
    grad_weight: Tensor,
    scratch: Tensor,
    *_: Tensor,
    **sizes: int,
) -> None:
    if scratch.numel():
        grad_weight.copy_(scratch)
    else:
        geometry = [sizes[key] for key in PLAIN]
        gradients = _gradients(grad_output, features, grad_weight, offset, None, None, geometry)
        grad_weight.copy_(gradients[1])


def modulated_deform_conv_forward(
    features: Tensor,
    weight: Tensor,
    bias: Tensor,
    scratch: Tensor,
    offset: Tensor,
    mask: Tensor,
    output: Tensor,
    *_: Tensor,
    **sizes: int,
) -> None:
    geometry = [sizes[key] for key in MODULATED]
    given_bias = bias if sizes["with_bias"] else None
    offset, mask = _as_read(offset, output), _as_read(mask, output)
    arguments = _arguments(features, weight, offset, mask, given_bias, geometry)
    output.copy_(torch.ops.torchvision.deform_conv2d(*arguments))


def modulated_deform_conv_backward(
    features: Tensor,
    weight: Tensor,
    bias: Tensor,
    scratch: Tensor,
    offset: Tensor,
    mask: Tensor,
    columns: Tensor,
    grad_features: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    grad_offset: Tensor,
    grad_mask: Tensor,
    grad_output: Tensor,
    **sizes: int,
) -> None:
    geometry = [sizes[key] for key in MODULATED]
    given_bias = bias if sizes["with_bias"] else None
    offset, mask = _as_read(offset, grad_output), _as_read(mask, grad_output)
    gradients = _gradients(grad_output, features, weight, offset, mask, given_bias, geometry)
    grad_offset, grad_mask = _as_read(grad_offset, grad_output), _as_read(grad_mask, grad_output)
    targets = grad_features, grad_weight, grad_offset, grad_mask, grad_bias
    for target, gradient in zip(targets, gradients, strict=True):
        if target.numel():
            target.copy_(gradient)


def _as_read(values: Tensor, output: Tensor) -> Tensor:
    """Given more places than the output has, as by DyHead, mmcv reads an image's first ones."""
    shape = values.size(1), *output.shape[2:]
    if values.shape[1:] == shape:
        return values
    return values.flatten(1)[:, : math.prod(shape)].unflatten(1, shape)


def _arguments(
    features: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    bias: Tensor | None,
    geometry: list[int],
) -> list[Any]:
    """For torchvision's kernels, which have no bfloat16 and want a mask and a bias."""
    modulated = mask is not None
    mask = features.new_zeros(len(features), 1) if mask is None else mask
    bias = features.new_zeros(len(weight)) if bias is None else bias
    precise = torch.promote_types(features.dtype, torch.float)
    tensors = [tensor.to(precise) for tensor in (features, weight, offset, mask, bias)]
    # mmcv reads zeros where an offset is no number; torchvision reads outside its memory.
    tensors[2] = tensors[2].nan_to_num(FAR_OUTSIDE, FAR_OUTSIDE, -FAR_OUTSIDE)
    return [*tensors, *geometry, modulated]


def _gradients(
    grad_output: Tensor,
    features: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Tensor | None,
    bias: Tensor | None,
    geometry: list[int],
) -> tuple[Tensor, ...]:
    """Of features, weight, offset, mask and bias."""
    arguments = _arguments(features, weight, offset, mask, bias, geometry)
    grad_output = grad_output.to(arguments[0].dtype)
    gradients = torch.ops.torchvision._deform_conv2d_backward(grad_output, *arguments)
    # mmcv gives no gradient to a sample exactly one pixel before the map, and torchvision does.
    # Offsets start at zero, so that is where the border's samples lie in the first step.
    shape = (-1, *weight.shape[2:], 2)
    shifts = arguments[2].unflatten(1, shape)
    y = (
        shifts[..., 0, :, :]
        + _sample_positions(weight, offset, 2, geometry[0:6:2])[:, None, :, None]
    )
    x = shifts[..., 1, :, :] + _sample_positions(weight, offset, 3, geometry[1:6:2])[:, None, :]
    gradients[2].unflatten(1, shape).masked_fill_(((y == -1) | (x == -1)).unsqueeze(-3), 0)
    return gradients


def _sample_positions(weight: Tensor, offset: Tensor, axis: int, geometry: list[int]) -> Tensor:
    """Along one axis and before any offset: (place in the kernel, place in the output)."""
    stride, padding, dilation = geometry
    in_kernel = torch.arange(weight.size(axis), device=offset.device) * dilation
    in_output = torch.arange(offset.size(axis), device=offset.device) * stride
    return in_kernel[:, None] + in_output - padding


def masked_im2col_forward(
    features: Tensor,
    rows: Tensor,
    columns: Tensor,
    patches: Tensor,
    kernel_h: int,
    kernel_w: int,
    pad_h: int,
    pad_w: int,
) -> None:
    padded = torch.nn.functional.pad(features[0], (pad_w, kernel_w, pad_h, kernel_h))
    windows = padded.unfold(1, kernel_h, 1).unfold(2, kernel_w, 1)[:, rows, columns]
    patches.copy_(windows.permute(0, 2, 3, 1).flatten(0, 2))


def masked_col2im_forward(
    values: Tensor, rows: Tensor, columns: Tensor, output: Tensor, **sizes: int
) -> None:
    output[0, :, rows, columns] = values.to(output.dtype)
