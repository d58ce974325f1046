"""The project's own compiled kernels, loaded at first use so that the rest runs without them."""

import importlib
from typing import Any, Callable


class CompiledModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        try:
            module = importlib.import_module(self._name)
        except ImportError as error:
            raise RuntimeError(
                f"{self._name} is a compiled kernel that has not been built for this torch. "
                "Build it with `BUILD_KERNELS=1 pip install --no-build-isolation -e .`"
            ) from error
        return getattr(module, attribute)


def compiled_function(module: str, name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(CompiledModule(module), name)(*args, **kwargs)

    return call
