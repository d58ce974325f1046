"""Weights that make every layer matter, written by one stack as a checkpoint for both.

Fresh weights hide faults: residual branches and offsets start at zero, and no score passes the
threshold. These are random, and scaled on a real batch so that each layer's output has unit spread.
"""

from __future__ import annotations

import re
import zlib
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import torch

from . import chance
from .session import Session

_POOL = 1_000_003
_LINEAR = (torch.nn.modules.conv._ConvNd, torch.nn.Linear)
_SCORES = re.compile(r"(cls|class|cate|logit|score)\w*(\.\d+)*$")


def make(
    session: Session, path: Path, spread: float, seed: int, done: Callable[[], None]
) -> Iterator[Any]:
    """Yields the batch that the runner is to pass through the model. `done` must not return."""

    def save(*arguments: Any, **options: Any) -> None:
        state = session.model.state_dict()
        torch.save(
            {name: t for name, t in session.state().items() if name not in state}, _hidden(path)
        )
        torch.save({"state_dict": state, "meta": {}}, path.with_suffix(".tmp"))
        path.with_suffix(".tmp").replace(path)
        done()

    if not spread:
        save()
    calibrate(session, spread, seed)
    torch.Tensor.backward = save
    batch = session.collate(session.calm_samples(0, session.smallest_batch))
    with chance.fixed(chance.CALM, np.inf):
        yield batch
    save()


def calibrate(session: Session, spread: float, seed: int) -> None:
    """Give random weights, which the next pass through the model scales."""
    randomise(session.named("parameters"), seed)
    for name, layer in session.named("modules").items():
        if isinstance(layer, torch.nn.modules.batchnorm._BatchNorm):
            _once(layer.register_forward_pre_hook, _take_statistics)
        elif isinstance(layer, _LINEAR):
            wanted = 1 if _SCORES.search(name) else spread
            _once(layer.register_forward_hook, partial(_scale_output, wanted))


def load(session: Session, path: Path) -> None:
    state = torch.load(path, map_location="cpu")["state_dict"]
    state.update(torch.load(_hidden(path), map_location="cpu"))
    with torch.no_grad():
        for name, tensor in session.state().items():
            if name in state and state[name].shape == tensor.shape:
                tensor.copy_(state[name])


def _hidden(path: Path) -> Path:
    """What no checkpoint of the model would hold."""
    return path.with_name("hidden.pth")


@torch.no_grad()
def randomise(parameters: dict[str, Any], seed: int) -> None:
    pool = np.random.RandomState(seed).standard_normal(_POOL).astype("float32")
    for name, parameter in parameters.items():
        start = zlib.crc32(name.encode()) % _POOL
        source = np.roll(pool, start) if parameter.numel() > start else pool[start::-1]
        noise = torch.from_numpy(np.resize(source[: parameter.numel()], parameter.shape))
        if parameter.dim() > 1:
            parameter.copy_(noise / max(1, parameter[0].numel()) ** 0.5)
        else:
            parameter.copy_(0.1 * noise + (0 if name.endswith("bias") else 1))


def _once(register: Any, hook: Any) -> None:
    def first_call(*arguments: Any) -> Any:
        handle.remove()
        return hook(*arguments)

    handle = register(first_call)


def _take_statistics(layer: Any, inputs: Any) -> None:
    values = inputs[0].detach().transpose(0, 1).flatten(1)
    if layer.running_mean is not None and values.shape[1] > 1:
        # Half of the mean stays: taking all of it makes a deep network amplify rounding errors.
        layer.running_mean.copy_(values.mean(1) / 2)
        layer.running_var.fill_(float(values.var()) + 1e-3)


def _scale_output(wanted: float, layer: Any, inputs: Any, output: Any) -> Any:
    spread = float(output.detach().std()) if torch.is_tensor(output) and output.numel() > 1 else 0
    if not spread > 0:
        return None
    spread /= wanted
    for parameter in (layer.weight, layer.bias):
        if parameter is not None:
            parameter.data /= spread
    return output / spread
