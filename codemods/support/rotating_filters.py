"""The functions of the kernel for oriented response networks, in plain torch.

`indices` says where each rotation puts each entry of a filter, counting from one.
"""

from typing import Tuple

import torch
from torch import Tensor


def arf_forward(weight: Tensor, indices: Tensor) -> Tensor:
    outputs, inputs, _, height, width = weight.shape
    entries = weight.reshape(outputs, 1, inputs, -1).expand(-1, indices.size(3), -1, -1)
    turned = weight.new_zeros(entries.shape).scatter_(3, _places(indices, entries), entries)
    return turned.reshape(outputs * indices.size(3), -1, height, width)


def arf_backward(indices: Tensor, gradient: Tensor) -> Tensor:
    orientations, height, width, rotations = indices.shape
    outputs, inputs = len(gradient) // rotations, gradient.size(1) // orientations
    turned = gradient.reshape(outputs, rotations, inputs, -1)
    entries = turned.gather(3, _places(indices, turned)).sum(1)
    return entries.reshape(outputs, inputs, orientations, height, width)


def _places(indices: Tensor, like: Tensor) -> Tensor:
    return (indices.flatten(0, 2).t().long() - 1)[None, :, None].expand_as(like)


def rie_forward(features: Tensor, orientations: int) -> Tuple[Tensor, Tensor]:
    """Each feature's strongest orientation, and the features turned so that it comes first."""
    directions = features.reshape(len(features), -1, orientations).argmax(2)
    return directions.byte(), _turned(features, directions, orientations)


def rie_backward(directions: Tensor, gradient: Tensor, orientations: int) -> Tensor:
    return _turned(gradient, orientations - directions.long(), orientations)


def _turned(features: Tensor, steps: Tensor, orientations: int) -> Tensor:
    order = (torch.arange(orientations, device=steps.device) + steps[..., None]) % orientations
    return features.reshape(order.shape).gather(2, order).reshape(features.shape)
