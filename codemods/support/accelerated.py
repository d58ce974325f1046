"""A kernel for the GPU that need not be built, because slower code can do its work."""

import importlib
import warnings
from functools import lru_cache
from typing import Any, Callable


class Accelerated:
    def __init__(self, kernel: str, fallback: Any, build: str) -> None:
        self._kernel = kernel
        self._fallback = fallback
        self._build = build

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        fallback = getattr(self._fallback, name)

        def call(*args: Any) -> Any:
            on_gpu = any(getattr(one, "is_cuda", False) for one in args)
            kernel = _built(self._kernel, self._build) if on_gpu else None
            return (getattr(kernel, name) if kernel else fallback)(*args)

        return call


@lru_cache(maxsize=None)
def _built(kernel: str, build: str) -> Any:
    try:
        return importlib.import_module(kernel)
    except ImportError as error:
        message = f"{kernel} is not built ({error}), so slower code runs. Build it with `{build}`"
        warnings.warn(message, stacklevel=3)
        return None
