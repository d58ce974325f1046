"""The detector as mmengine expects a model to be.

The detector keeps its own ``forward`` and ``train_step``, and is still the adapter's ``module``.
mmengine looks through a registered wrapper, so checkpoint keys gain no prefix.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Callable, Sequence

import torch
from mmengine.model import BaseModel
from mmengine.optim import OptimWrapper
from mmengine.registry import MODEL_WRAPPERS
from torch.nn.parallel import DistributedDataParallel

from .containers import to_device
from .gradients import update_parameters


@MODEL_WRAPPERS.register_module(name=f"{__name__}.MMDataParallel")
class MMDataParallel(BaseModel):
    """Runs a detector on one device, on batches that come in containers."""

    def __init__(
        self, module: torch.nn.Module, device_ids: Sequence[Any] | None = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.device_ids = list(device_ids or ()) if torch.cuda.is_available() else []
        if torch.cuda.is_available():
            module.cuda(self.device_ids[0] if self.device_ids else None)
        self.module = module
        self.outputs: dict[str, Any] = {}
        # The runner sets these three.
        self.batch_processor: Callable[..., dict[str, Any]] | None = None
        self.autocast_dtype: torch.dtype | None = None
        self.updates_parameters = True

    def init_weights(self) -> None:
        """The training script has done this. Doing it again would erase pretrained weights."""

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(self.module, args, kwargs)

    def train_step(
        self, data: Any, optimizer: Any = None, optim_wrapper: Any = None, **kwargs: Any
    ) -> dict[str, Any]:
        """Train on one batch and return the values to log.

        Called with a bare ``optimizer``, this only computes the detector's outputs.
        """
        if optim_wrapper is None:
            return self._step("train_step", data, optimizer, **kwargs)
        self.outputs = self._step("train_step", data, bare(optim_wrapper), **kwargs)
        if self.updates_parameters:
            update_parameters(optim_wrapper, self.outputs["loss"])
        return self.outputs.get("log_vars", {})

    def val_step(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        return self._step("val_step", data, *args, **kwargs)

    def _step(self, name: str, data: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        if self.batch_processor is not None:
            return self.batch_processor(self, data, train_mode=name == "train_step", **kwargs)
        return self._call(getattr(self.module, name), (data, *args), kwargs)

    def _call(self, method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        device = next(self.module.parameters(), torch.empty(0)).device
        step = partial(method, *to_device(args, device), **to_device(kwargs, device))
        if self.autocast_dtype is None:
            return self._run(step)
        with torch.autocast(device.type, dtype=self.autocast_dtype):
            return self._run(step)

    def _run(self, step: Callable[[], Any]) -> Any:
        return step()


class MMDistributedDataParallel(MMDataParallel):
    """Also averages gradients over all processes. Options are those of torch's wrapper."""

    def __init__(
        self, module: torch.nn.Module, device_ids: Sequence[Any] | None = None, **options: Any
    ) -> None:
        super().__init__(module, device_ids)
        parallel = DistributedDataParallel(_Step(module), self.device_ids or None, **options)
        # Not a child module, or every parameter would be listed twice.
        self.__dict__["parallel"] = parallel

    def __getattr__(self, name: str) -> Any:
        """Offer what torch's wrapper has, such as ``no_sync``."""
        if name in self.__dict__.get("_modules", ()) or "parallel" not in self.__dict__:
            return super().__getattr__(name)
        return getattr(self.parallel, name)

    def _run(self, step: Callable[[], Any]) -> Any:
        return self.parallel(step)


class _Step(torch.nn.Module):
    """Torch only synchronises what runs inside ``forward``, and ``train_step`` must too."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, step: Callable[[], Any]) -> Any:
        return step()


def bare(optim_wrapper: OptimWrapper) -> Any:
    """The optimizer inside a wrapper, or a dict of them where a model has several."""
    if hasattr(optim_wrapper, "items"):
        return {name: wrapper.optimizer for name, wrapper in optim_wrapper.items()}
    return optim_wrapper.optimizer
