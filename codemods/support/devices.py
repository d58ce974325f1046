"""The GPU where there is one, and otherwise the CPU."""

from typing import Any, List, Optional, TypeVar

import torch

Movable = TypeVar("Movable")


def default_device(preferred: Any = "cuda") -> Any:
    """`preferred` on a machine with CUDA; otherwise the CPU, in the same form."""
    if torch.cuda.is_available():
        return preferred
    return torch.device("cpu") if isinstance(preferred, torch.device) else "cpu"


def to_device(value: Movable, *args: Any, **kwargs: Any) -> Movable:
    """`value.cuda(...)` on a machine with CUDA; otherwise `value` stays where it is."""
    if torch.cuda.is_available():
        return value.cuda(*args, **kwargs)  # type: ignore[attr-defined]
    return value


def tensor_types() -> Any:
    """The module whose `FloatTensor` and the like are on the default device."""
    return torch.cuda if torch.cuda.is_available() else torch


def device_number() -> int:
    """That of this process's GPU. On the CPU it is 0, for a device that `default_device` drops."""
    return int(torch.cuda.current_device()) if torch.cuda.is_available() else 0


def device_ids() -> Optional[List[int]]:
    """For a distributed wrapper: this process's GPU, or None on the CPU."""
    return [torch.cuda.current_device()] if torch.cuda.is_available() else None
