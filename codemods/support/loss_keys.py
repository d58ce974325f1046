"""Keeping the ranks of a distributed run in step when their losses have different keys."""

from collections import OrderedDict
from typing import Any, Dict, List

import torch
import torch.distributed as dist


def same_keys_on_all_ranks(values: Dict[str, Any]) -> Dict[str, Any]:
    """`values` with every key that any rank has, in one order; a missing one is zero.

    Logged values are averaged with one all-reduce a key. A rank that skipped a loss, as one
    without boxes does, would pair its calls with the wrong ones and hang. Gradients are unchanged.
    """
    if not (dist.is_available() and dist.is_initialized()):
        return values
    keys_by_rank: List[Any] = [None] * dist.get_world_size()
    dist.all_gather_object(keys_by_rank, list(values))
    tensors = (value for value in values.values() if isinstance(value, torch.Tensor))
    like = next(tensors, torch.zeros(()))
    return OrderedDict(
        (key, values[key] if key in values else like.new_zeros(()))
        for keys in keys_by_rank
        for key in keys
    )
