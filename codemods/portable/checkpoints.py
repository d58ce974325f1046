"""What checkpoints hold besides tensors, made known to `torch.load`.

From 2.6 on, torch loads only the types on its list. That protection stays on: the list gains
containers of plain data, and nothing that runs code. Files from before torch 1.6, which the newest
torch refuses outright, are read under the same list.
"""

import argparse
import functools
import pickle
import zipfile
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from mmengine.logging import HistoryBuffer
from torch import _weights_only_unpickler as restricted

STATISTICS = ("min", "max", "mean", "current")


def allow_checkpoint_contents() -> None:
    new_array, new_scalar = np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]
    numbers = {type(np.dtype(code)) for code in "?U" + np.typecodes["AllInteger"] + "efd"}
    allowed = [np.ndarray, np.dtype, *numbers, HistoryBuffer, argparse.Namespace]
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):  # numpy 1 and numpy 2
        allowed += [(new_array, f"{module}._reconstruct"), (new_scalar, f"{module}.scalar")]
    torch.serialization.add_safe_globals([*allowed, (_statistic, "builtins.getattr")])


def _statistic(owner: Any, name: str) -> Any:
    """Stands in for `getattr`, through which mmengine stores the methods of its log history."""
    if owner is not HistoryBuffer or name not in STATISTICS:
        raise RuntimeError(f"this checkpoint refers to {owner!r}.{name}, which is not plain data")
    return getattr(HistoryBuffer, name)


def allow_the_old_format() -> None:
    """Only for calls that say nothing on `weights_only`: mmengine's, and those of old projects."""
    load = torch.load
    unpickling = SimpleNamespace(
        __name__=restricted.__name__, load=restricted.load, Unpickler=restricted.Unpickler
    )

    @functools.wraps(load)
    def load_either_format(f: Any, *args: Any, **kwargs: Any) -> Any:
        start = f.tell() if hasattr(f, "tell") else None
        try:
            return load(f, *args, **kwargs)
        except pickle.UnpicklingError:
            if (
                args[1:]
                or kwargs.keys() & {"weights_only", "pickle_module"}
                or zipfile.is_zipfile(f)
            ):
                raise
        if start is not None:
            f.seek(start)
        return load(f, *args, pickle_module=unpickling, weights_only=False, **kwargs)

    torch.load = load_either_format
