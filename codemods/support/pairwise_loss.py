"""The functions of the kernel for BoxInst's pairwise loss, in plain torch."""

import torch
from torch import Tensor
from torch.nn import functional

from .recomputing import input_gradients


def pairwise_nlog_forward(size: int, dilation: int, logits: Tensor) -> Tensor:
    """For each neighbour of a pixel, minus the log of the chance that both have the same label."""
    height, width = logits.shape[2:]
    reach = size // 2 * dilation
    inside, outside = functional.logsigmoid(logits[:, :1]), functional.logsigmoid(-logits[:, :1])
    # Beyond the edge both logs are zero, and so is the loss.
    padded = [functional.pad(one, (reach,) * 4) for one in (inside, outside)]
    steps = range(0, 2 * reach + 1, dilation)
    losses = []
    for y, x in ((y, x) for y in steps for x in steps if (y, x) != (reach, reach)):
        near = [one[..., y : y + height, x : x + width] for one in padded]
        losses.append(-torch.logaddexp(inside + near[0], outside + near[1]))
    return torch.cat(losses, dim=1)


def pairwise_nlog_backward(
    size: int, dilation: int, logits: Tensor, losses: Tensor, gradient: Tensor
) -> Tensor:
    def forward(logits: Tensor) -> Tensor:
        return pairwise_nlog_forward(size, dilation, logits)

    return input_gradients(forward, [logits], gradient)[0]
