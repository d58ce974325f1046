"""What a project's hooks read from the runner, on top of mmengine's own attributes."""

from __future__ import annotations

from typing import Any

from .adapter import bare


def _on_loop(name: str) -> Any:
    return property(
        lambda runner: getattr(runner.progress, name),
        lambda runner, value: setattr(runner.progress, name, value),
    )


class RunnerState:
    """``progress`` is mmengine's training loop, and a stand-in until that is built."""

    progress: Any
    optim_wrapper: Any
    model: Any
    _wrap_optimizer: Any

    epoch = _epoch = _on_loop("_epoch")
    iter = _iter = _on_loop("_iter")
    max_epochs = _max_epochs = _on_loop("_max_epochs")
    max_iters = _max_iters = _on_loop("_max_iters")

    mode: str | None = None
    data_loader: Any = None
    data_batch: Any = None
    _inner_iter = 0
    _optimizer: Any = None
    epoch_number = 1
    """The epoch that was last started, counted from 1."""

    @property
    def inner_iter(self) -> int:
        return self._inner_iter

    @property
    def outputs(self) -> dict[str, Any]:
        """What the detector's last step returned."""
        return self.model.outputs

    @outputs.setter
    def outputs(self, outputs: dict[str, Any]) -> None:
        self.model.outputs = outputs

    @property
    def optimizer(self) -> Any:
        return bare(self.optim_wrapper) if hasattr(self, "optim_wrapper") else self._optimizer

    @optimizer.setter
    def optimizer(self, optimizer: Any) -> None:
        self._optimizer = optimizer
        if hasattr(self, "optim_wrapper"):
            self.optim_wrapper = self._wrap_optimizer(optimizer)

    @property
    def work_dir(self) -> str:
        return self._work_dir

    @work_dir.setter
    def work_dir(self, work_dir: str) -> None:
        self._work_dir: str = work_dir

    @property
    def timestamp(self) -> str:
        return self._timestamp

    @timestamp.setter
    def timestamp(self, timestamp: str | None) -> None:
        self._timestamp: str = timestamp or self._timestamp

    def current_lr(self) -> Any:
        return self._current("get_lr", "lr")

    def current_momentum(self) -> Any:
        return self._current("get_momentum", "momentum")

    def _current(self, getter: str, key: str) -> Any:
        if isinstance(self.optimizer, dict):
            return {name: getattr(one, getter)()[key] for name, one in self.optim_wrapper.items()}
        return getattr(self.optim_wrapper, getter)()[key]
