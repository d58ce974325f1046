"""The project's own compiled kernels, loaded at first use so that the rest runs without them."""

import importlib
from typing import Any, Callable

BUILD = "BUILD_KERNELS=1 pip install --no-build-isolation -e ."


class CompiledModule:
    def __init__(self, name: str, build: str = BUILD) -> None:
        self._name = name
        self._build = build

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        try:
            module = importlib.import_module(self._name)
        except ImportError as error:
            raise RuntimeError(
                f"{self._name} is a compiled kernel that has not been built for this torch. "
                f"Build it with `{self._build}`"
            ) from error
        return getattr(module, attribute)


def compiled_function(module: str, name: str, build: str = BUILD) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(CompiledModule(module, build), name)(*args, **kwargs)

    return call
