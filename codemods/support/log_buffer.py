"""Where hooks leave values for the log. The runner hands them on to mmengine."""

from __future__ import annotations

from numbers import Real
from typing import Any, Mapping


class LogBuffer:
    """``update`` records values of a step. ``output``, once ``ready``, holds finished metrics."""

    def __init__(self) -> None:
        self.val_history: dict[str, list[Any]] = {}
        self.n_history: dict[str, list[int]] = {}
        self.output: dict[str, Any] = {}
        self.ready = False
        self._unpublished: dict[str, Any] = {}

    def update(self, vars: Mapping[str, Any], count: int = 1) -> None:
        self.remember(vars, count)
        self._unpublished.update(vars)

    def remember(self, values: Mapping[str, Any], count: int) -> None:
        """Record values that mmengine already has."""
        for name, value in values.items():
            self.val_history.setdefault(name, []).append(value)
            self.n_history.setdefault(name, []).append(count)

    def average(self, n: int = 0) -> None:
        """Put the mean of the last ``n`` steps, or of all, in ``output``."""
        for name, history in self.val_history.items():
            counts = self.n_history[name][-n:]
            total = sum(value * count for value, count in zip(history[-n:], counts))
            self.output[name] = total / sum(counts)
        self.ready = True

    def clear_output(self) -> None:
        self.output.clear()
        self.ready = False

    def clear(self) -> None:
        self.val_history.clear()
        self.n_history.clear()
        self.clear_output()

    def publish(self, runner: Any) -> None:
        """Pass what is new to mmengine's message hub, log and visualiser."""
        numbers = {name: float(one) for name, one in self.output.items() if isinstance(one, Real)}
        if not self.ready:  # left for the next line of the training log
            self._unpublished.update({name: self.output.pop(name) for name in numbers})
        for name, value in self._unpublished.items():
            runner.message_hub.update_scalar(f"{runner.mode}/{name}", value)
        self._unpublished.clear()
        if not self.ready:
            return
        shown = {**self.output, **{name: f"{value:.4f}" for name, value in numbers.items()}}
        unit, done = (
            ("Epoch", runner.epoch_number) if runner.by_epoch else ("Iter", runner.iter + 1)
        )
        text = "  ".join(f"{name}: {value}" for name, value in shown.items())
        runner.logger.info(f"{unit}(val) [{done}]  {text}")
        runner.message_hub.update_scalars({f"val/{name}": one for name, one in numbers.items()})
        runner.visualizer.add_scalars(numbers, step=done, file_path=f"{runner.timestamp}.json")
        for hook in runner.hooks:
            if hasattr(hook, "get_loggable_tags"):  # a LoggerHook
                hook.log(runner)
        self.clear_output()
