"""Offers a constructor of optimizers to mmengine, which asks for an optimizer in a wrapper."""

from __future__ import annotations

from typing import Any, Callable

from mmengine.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS

from .optimizers import OPTIMIZER_BUILDERS


def register_constructor(name: str | None = None, force: bool = False) -> Callable[[type], type]:
    """Register a class that takes ``(optimizer_cfg, paramwise_cfg)`` and is called on a model."""

    def register(constructor: type) -> type:
        class Wrapping:
            def __init__(
                self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: Any = None
            ) -> None:
                self.options = {"type": "OptimWrapper", **optim_wrapper_cfg}
                self.build = constructor(dict(self.options.pop("optimizer")), paramwise_cfg)

            def __call__(self, model: Any) -> Any:
                return OPTIM_WRAPPERS.build(dict(self.options, optimizer=self.build(model)))

        OPTIM_WRAPPER_CONSTRUCTORS.register_module(name or constructor.__name__, force, Wrapping)
        OPTIMIZER_BUILDERS.register_module(name, force, constructor)  # for build_optimizer
        return constructor

    return register
