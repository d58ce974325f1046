"""``force_fp32`` for classes that run under ``AmpOptimWrapper``, which sets no ``fp16_enabled``."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable, Iterable

import torch

from .fp16 import Method, cast_tensor_type


def force_fp32(
    apply_to: Iterable[str] | None = None, out_fp16: bool = False
) -> Callable[[Method], Method]:
    """Leave mixed precision for one method, with the named arguments (by default all) as floats."""

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)

        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            if torch.is_autocast_enabled():
                device, half = "cuda", torch.get_autocast_gpu_dtype()
            elif torch.is_autocast_cpu_enabled():
                device, half = "cpu", torch.get_autocast_cpu_dtype()
            else:
                return method(*args, **kwargs)
            bound = signature.bind(*args, **kwargs)
            for name, value in bound.arguments.items():
                if apply_to is None or name in apply_to:
                    bound.arguments[name] = cast_tensor_type(value, half, torch.float)
            with torch.autocast(device, enabled=False):
                result = method(*bound.args, **bound.kwargs)
            return cast_tensor_type(result, torch.float, half) if out_fp16 else result

        return call

    return decorate
