"""Random choices that fall alike on every stack.

Two stacks draw from a generator in different orders, so a shared seed does not help. Here every
draw returns the same quantile of its distribution, whenever it is made.
"""

from __future__ import annotations

import random
from contextlib import ExitStack, contextmanager
from typing import Any, Callable, Iterable, Iterator
from unittest.mock import patch

import numpy as np
import torch

QUANTILES = (0.061, 0.187, 0.313, 0.439, 0.563, 0.689, 0.811, 0.937)
CALM = 0.811
"""Above most probabilities, so that few augmentations fire."""
PATIENCE = 300
"""Draws after which real ones are given, for transforms that retry until they like the result."""


class Dice:
    def __init__(self, quantile: float, patience: float) -> None:
        self.quantile = quantile
        self.patience = patience
        self.rolled = False
        """Whether a real generator was used, so that another stack may have drawn otherwise."""

    def scripted(self, real: Callable[..., Any], fixed: Callable[..., Any]) -> Callable[..., Any]:
        def draw(*arguments: Any, **options: Any) -> Any:
            self.patience -= 1
            return (fixed if self.patience > 0 else real)(*arguments, **options)

        return draw

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        value = low + (high - low) * self.quantile
        return value if size is None else np.full(size, value)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        low, high = (0, low) if high is None else (low, high)
        value = np.floor(self.uniform(np.trunc(low), np.trunc(high), size)).astype(dtype)
        return value if np.ndim(value) else int(value)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        count = len(a) if hasattr(a, "__len__") else int(a)
        if size is not None and (not replace or np.prod(size) > 1):
            picked = np.resize(np.arange(count), size)
        else:
            shares = np.cumsum(np.full(count, 1 / count) if p is None else p)
            picked = np.full(size or (), min(np.searchsorted(shares, self.quantile), count - 1))
        if not hasattr(a, "__len__"):
            return picked if picked.ndim else int(picked)
        return np.asarray(a)[picked] if picked.ndim else a[int(picked)]

    def permutation(self, x: Any) -> Any:
        items = np.arange(x) if np.ndim(x) == 0 else np.array(x)
        # Channels are swapped; the long lists of a box sampler keep their order.
        return np.roll(items, int(self.quantile * 3), axis=0) if len(items) == 3 else items

    def replacements(self) -> Iterator[tuple[Any, str, Callable[..., Any]]]:
        for name in ("random", "random_sample"):
            yield np.random, name, lambda size=None: self.uniform(size=size)
        for name in ("uniform", "randint", "choice", "permutation"):
            yield np.random, name, getattr(self, name)
        yield np.random, "rand", lambda *shape: self.uniform(size=shape or None)
        yield np.random, "shuffle", lambda items: None
        yield random, "shuffle", lambda items: None
        yield random, "random", lambda: self.quantile
        yield random, "uniform", lambda a, b: self.uniform(a, b)
        yield random, "randint", lambda a, b: self.randint(a, b + 1)
        yield random, "choice", lambda items: self.choice(items)
        yield torch, "randperm", lambda n, generator=None, **options: torch.arange(n, **options)


@contextmanager
def fixed(quantile: float, patience: float = PATIENCE) -> Iterator[Dice]:
    dice = Dice(quantile, patience)
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(int(quantile * 1000))
    before = _states()
    with ExitStack() as stack:
        for module, name, draw in dice.replacements():
            stack.enter_context(
                patch.object(module, name, dice.scripted(getattr(module, name), draw))
            )
        yield dice
    dice.rolled = before != _states()


def _states() -> tuple[Any, ...]:
    legacy: Any = np.random.get_state()
    numpy_state = legacy[1].tobytes(), legacy[2]
    return random.getstate(), numpy_state, torch.get_rng_state().numpy().tobytes()


def switch_off_dropout(layers: Iterable[Any]) -> None:
    torch.nn.functional.dropout = lambda input, *arguments, **options: input
    for layer in layers:
        if isinstance(layer, torch.nn.MultiheadAttention):
            layer.dropout = 0.0
        elif type(layer).__name__.startswith("Drop") and not list(layer.parameters()):
            layer.forward = lambda value: value
