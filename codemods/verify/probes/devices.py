"""A step and a prediction with the model on a simulated GPU, to find lines that mix two devices.

Everything runs on the CPU. Tensors are labelled: on the device if they come from the model's
weights, on the host if the project's code made them without naming a device. A tensor of which
neither is known has no label, and raises no alarm.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import torch

from . import chance, tracing
from .conditions import Conditions
from .isolation import Unmeasurable
from .session import Session

DEVICE = torch.device("cpu", 0)
"""What a tensor on the simulated GPU gives as its `device`."""
_LABEL = "_verify_device"
"""The attribute that holds `DEVICE`, or else the place where a host tensor was made."""
_FACTORIES = {
    *("arange", "linspace", "logspace", "zeros", "ones", "empty", "full", "eye"),
    *("rand", "randn", "randint", "randperm", "tensor", "as_tensor"),
}
_TAKE_ANY_DEVICE = ("copy_", "new", "is_", "tensor_split", "split", "_pack", "__set__", "backward")
_ASSIGNS = ("__setitem__", "index_put", "index_put_")


def find_mixing(session: Session, conditions: Conditions, notes: Path) -> Iterator[Any]:
    """Lines go to `notes` as they are found, because the simulation may not get to its end."""
    if not hasattr(torch.overrides, "TorchFunctionMode"):
        raise Unmeasurable("needs torch 1.13 or later")
    tracing.follow_calls(False)
    batch = session.collate(session.calm_samples(0, session.smallest_batch))
    dataset = session.test_dataset()
    conditions.shrink_images(dataset)
    with chance.fixed(chance.CALM):
        sample = dataset[0]
    simulation = Simulation(notes)
    simulation.move(session)
    with chance.fixed(chance.CALM, np.inf), simulation.mode():
        session.predict(sample)
        session.runner.model.train()
        yield batch


class _Labelled(torch.Tensor):
    """Torch 2.1 tells a mode about indexing only if a subclass of `Tensor` takes part."""

    __torch_function__ = torch.nn.Parameter.__torch_function__

    def __deepcopy__(self, memo: Any) -> Any:
        return self.detach().clone()


class Simulation:
    def __init__(self, notes: Path) -> None:
        self._notes = notes
        self._mixed: dict[str, str] = {}

    def _note(self, line: str, what: str) -> None:
        self._mixed.setdefault(line, what)
        self._notes.write_text(json.dumps({"value": self._mixed}))

    def move(self, session: Session) -> None:
        for tensor in (*session.named("parameters").values(), *session.named("buffers").values()):
            setattr(tensor, _LABEL, DEVICE)
        for layer in session.named("modules").values():
            if "DataPreprocessor" in tracing.lineage(layer):
                layer._device = DEVICE
        from_numpy = torch.from_numpy
        torch.from_numpy = lambda array: _labelled(from_numpy(array), _project_line())
        # Libraries would go on to ask the GPU about itself.
        torch.cuda.is_available = lambda: tracing.owns(sys._getframe(1).f_code.co_filename)
        torch.cuda.current_device = lambda: 0
        torch.cuda._lazy_init = lambda: None

    def mode(self) -> Any:
        call = self._call

        class Mode(torch.overrides.TorchFunctionMode):
            def __torch_function__(
                self, func: Any, types: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                return call(func, args, dict(kwargs or {}))

        return Mode()

    def _call(self, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
        name = getattr(function, "__name__", "")
        inputs = list(_tensors([arguments, list(options.values())]))
        first = _label(arguments[0]) if arguments else None
        if name == "__get__" and first is DEVICE and function.__self__.__name__ == "device":  # type: ignore[attr-defined]
            return DEVICE
        if name in ("to", "cuda", "cpu", "type_as", "type"):
            return _transfer(name, function, arguments, options)
        if options.get("device") is not None:
            label = DEVICE if _is_gpu(options["device"]) else None
            options["device"] = "cpu"
        elif name in ("tensor", "as_tensor") and arguments and torch.is_tensor(arguments[0]):
            label = first
        elif name in _FACTORIES:
            label = _project_line()
        elif name.startswith(_TAKE_ANY_DEVICE) or name.endswith(("_as", "_like")):
            label = first
        else:
            self._check(name, arguments, inputs)
            label = first if name == "__getitem__" else _common_label(inputs)
        result = function(*arguments, **options)
        for tensor in _tensors(result) if label else ():
            if not any(tensor is one for one in inputs):
                _labelled(tensor, label)
        return result

    def _check(self, name: str, arguments: Any, inputs: list[Any]) -> None:
        if name in ("numpy", "__array__"):
            if _label(inputs[0]) is DEVICE and (line := _project_line()):
                self._note(line, "numpy gets a GPU tensor; call .cpu() first")
            return
        if name in ("__getitem__", *_ASSIGNS):
            inputs = _must_agree(arguments)
        labels = [_label(one) for one in inputs if one.dim()]
        made = next((label for label in labels if isinstance(label, str)), None)
        if made and any(label is DEVICE for label in labels) and (line := _project_line(False)):
            self._note(line, f"{name} gets a GPU tensor and a CPU tensor, made at {made}")


def _must_agree(arguments: Any) -> list[Any]:
    """A host index may pick from a device tensor, and a slice may be assigned across devices."""
    target, indices = arguments[0], [one for one in _tensors(arguments[1]) if one.dim()]
    values = list(_tensors(arguments[2:3])) if indices else []
    return [target, *values, *(one for one in indices if _label(one) is DEVICE)]


def _transfer(name: str, function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    tensor, *rest = arguments
    targets = [one for one in (*rest, *options.values()) if _names_device(one)]
    label = _label(tensor)
    if name == "cuda":
        result, label = tensor, DEVICE
    elif name == "cpu":
        result, label = tensor, _project_line()
    elif name == "type":  # on a GPU, `x.type(y.type())` would also move x
        result = function(*arguments, **options)
        label = label if all(isinstance(one, torch.dtype) for one in rest) else None
    else:
        if targets:
            target = targets[0]
            label = (
                _label(target) if torch.is_tensor(target) else DEVICE if _is_gpu(target) else None
            )
        rest = list(map(_on_cpu, rest))
        result = function(tensor, *rest, **{key: _on_cpu(one) for key, one in options.items()})
    if not torch.is_tensor(result):
        return result
    moved = result is tensor and label is not _label(tensor)
    return _labelled(result.clone() if moved else result, label)


def _names_device(value: Any) -> bool:
    return torch.is_tensor(value) or type(value) in (int, str, torch.device)


def _on_cpu(value: Any) -> Any:
    return "cpu" if type(value) in (int, str, torch.device) else value


def _is_gpu(device: Any) -> bool:
    return str(device) != "cpu"


def _common_label(inputs: list[Any]) -> Any:
    """A single number may be on either device."""
    labels = list(map(_label, [one for one in inputs if one.dim()] or inputs))
    if any(label is DEVICE for label in labels):
        return DEVICE
    return labels[0] if labels and all(labels) else None


def _label(value: Any) -> Any:
    return getattr(value, _LABEL, None) if torch.is_tensor(value) else None


def _labelled(tensor: Any, label: Any) -> Any:
    setattr(tensor, _LABEL, label)
    if type(tensor) is torch.Tensor:
        tensor.__class__ = _Labelled
    return tensor


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from _tensors(item)
    elif torch.is_tensor(value):
        yield value


def _project_line(directly: bool = True) -> str | None:
    """The project's line that called torch, unless its function asks which device it is on."""
    frame: Any = sys._getframe(1)
    while frame and not tracing.owns(frame.f_code.co_filename):
        package = frame.f_globals.get("__package__") or ""
        if directly and package.partition(".")[0] != "torch" and package != __package__:
            return None
        frame = frame.f_back
    if not frame:
        return None
    names, constants = frame.f_code.co_names, frame.f_code.co_consts
    if "is_cuda" in names or ("type" in names and ("cuda" in constants or "cpu" in constants)):
        return None
    return f"{tracing.relative(frame.f_code.co_filename)}:{frame.f_lineno}"
