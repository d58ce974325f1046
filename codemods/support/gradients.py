"""Turning a loss into a parameter update."""

from __future__ import annotations

from typing import Any, Iterable

import torch
from mmengine.dist import all_reduce_params


def update_parameters(optim_wrapper: Any, loss: torch.Tensor) -> None:
    """``OptimWrapper.update_params``, with gradients cleared as they were before torch 2.

    They are set to zero rather than None, so a parameter that one batch does not use still gets
    its momentum and weight decay. They are cleared late, so hooks can read them after a step.
    """
    if optim_wrapper.should_update():
        optim_wrapper.zero_grad(set_to_none=False)
    optim_wrapper.backward(optim_wrapper.scale_loss(loss))
    if optim_wrapper.should_update():
        optim_wrapper.step()


def allreduce_grads(
    params: Iterable[torch.Tensor], coalesce: bool = True, bucket_size_mb: int = -1
) -> None:
    """Average gradients over all processes."""
    gradients = [param.grad for param in params if param.requires_grad and param.grad is not None]
    allreduce_params(gradients, coalesce, bucket_size_mb)


def allreduce_params(
    params: Iterable[torch.Tensor], coalesce: bool = True, bucket_size_mb: int = -1
) -> None:
    """Average tensors over all processes. mmengine's own default is to add them."""
    all_reduce_params(list(params), coalesce, bucket_size_mb, op="mean")
