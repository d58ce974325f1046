"""Decorators that choose a method's precision. They act once ``fp16_enabled`` is set."""

from __future__ import annotations

import functools
import inspect
from typing import Any, Callable, Iterable

import torch

Method = Callable[..., Any]


def cast_tensor_type(inputs: Any, src_type: torch.dtype, dst_type: torch.dtype) -> Any:
    """Convert the tensors of one type, however they are nested."""
    if torch.is_tensor(inputs):
        return inputs.to(dst_type) if inputs.dtype == src_type else inputs
    if isinstance(inputs, dict):
        converted = {key: cast_tensor_type(inputs[key], src_type, dst_type) for key in inputs}
        return type(inputs)(converted)
    if type(inputs) in (list, tuple):
        return type(inputs)(cast_tensor_type(item, src_type, dst_type) for item in inputs)
    return inputs


def auto_fp16(
    apply_to: Iterable[str] | None = None, out_fp32: bool = False, supported_types: Any = None
) -> Callable[[Method], Method]:
    """Run a method in mixed precision, with the named arguments (by default all) as halves."""
    return _precision(torch.float, torch.half, apply_to, out_fp32)


def force_fp32(
    apply_to: Iterable[str] | None = None, out_fp16: bool = False
) -> Callable[[Method], Method]:
    """Run a method in full precision, with the named arguments (by default all) as floats."""
    return _precision(torch.half, torch.float, apply_to, out_fp16)


def wrap_fp16_model(model: torch.nn.Module) -> None:
    """Switch the decorators on throughout a model."""
    for module in model.modules():
        if hasattr(module, "fp16_enabled"):
            module.fp16_enabled = True


def _precision(
    outside: torch.dtype, inside: torch.dtype, names: Iterable[str] | None, restore: bool
) -> Callable[[Method], Method]:
    def decorate(method: Method) -> Method:
        parameters = inspect.getfullargspec(method).args
        chosen = parameters if names is None else names

        @functools.wraps(method)
        def cast_and_call(*args: Any, **kwargs: Any) -> Any:
            if not getattr(args[0], "fp16_enabled", False):
                return method(*args, **kwargs)

            def cast(name: str, value: Any) -> Any:
                return cast_tensor_type(value, outside, inside) if name in chosen else value

            positional = [*map(cast, parameters, args), *args[len(parameters) :]]
            keywords = {name: cast(name, value) for name, value in kwargs.items()}
            with torch.autocast("cuda", enabled=inside == torch.half):
                result = method(*positional, **keywords)
            return cast_tensor_type(result, inside, outside) if restore else result

        return cast_and_call

    return decorate
