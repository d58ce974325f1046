"""Letting a rank that has nothing to add take part in a sum over the ranks."""

from typing import Any, List, Optional

import torch
import torch.distributed as dist


def or_zeros(value: Optional[torch.Tensor]) -> torch.Tensor:
    """`value`; for None, zeros of the shape and type that the other ranks have.

    Every rank must call this at the same point, since they tell each other what they hold.
    """
    held: List[Any] = []
    if dist.is_available() and dist.is_initialized():
        held = [None] * dist.get_world_size()
        own = None if value is None else (value.shape, value.dtype, value.device.type)
        dist.all_gather_object(held, own)
    if value is not None:
        return value
    # NCCL takes only tensors on the GPU, also when no rank has anything.
    idle = "cuda" if held and dist.get_backend() == "nccl" else "cpu"
    shape, dtype, device = next(filter(None, held), ((), torch.float32, idle))
    return torch.zeros(shape, dtype=dtype, device=device)
