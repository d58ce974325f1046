"""A kernel's backward function, from a forward function that autograd can follow."""

from typing import Callable, List, Sequence

import torch
from torch import Tensor


def input_gradients(
    forward: Callable[..., Tensor], inputs: Sequence[Tensor], gradient: Tensor
) -> List[Tensor]:
    """Runs `forward` again, so that its intermediate results are not held during the step."""
    leaves = [one.detach().requires_grad_() for one in inputs]
    with torch.enable_grad():
        output = forward(*leaves)
    return list(torch.autograd.grad(output, leaves, gradient.to(output.dtype)))
