"""Taking collated batches out of their DataContainers.

The parallel wrappers do this only when they have a GPU to scatter to.
"""

import functools
from typing import Any, Callable

import torch


def unwrap(data: Any, device: Any = None) -> Any:
    """`data` without containers, its tensors on `device` if given. Plain data passes through."""
    if _is_container(data):
        # `collate` leaves one chunk for each GPU of the process.
        (chunk,) = data.data
        return chunk if data.cpu_only else unwrap(chunk, device)
    if isinstance(data, torch.Tensor):
        return data if device in (None, -1) else data.to(device)  # -1 was mmcv's CPU
    if isinstance(data, dict):
        values = {key: unwrap(value, device) for key, value in data.items()}
        return data if all(values[key] is data[key] for key in data) else values
    if isinstance(data, (list, tuple)):
        items = [unwrap(item, device) for item in data]
        if any(new is not old for new, old in zip(items, data)):
            return items if isinstance(data, list) else tuple(items)
    return data


def unwraps_containers(method: Callable[..., Any]) -> Callable[..., Any]:
    """Let a model's method take its arguments with or without containers."""

    @functools.wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        return method(self, *unwrap(args), **unwrap(kwargs))

    return call


def _is_container(value: Any) -> bool:
    return type(value).__name__ == "DataContainer"
