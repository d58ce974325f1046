"""Run a replacement beside the CPU kernel that it replaced, or beside the project's own twin."""

from __future__ import annotations

import importlib
import math
import time
from typing import Any

import torch
from torch.utils.cpp_extension import CppExtension

from . import guards
from .compiling import NotCompiled, compile_extension, load
from .kernel_cases import Calls, kernel_calls, twin_calls

REPEATS = 3


def main(request: dict[str, Any]) -> dict[str, Any]:
    guards.protect(request["project"])
    replacement = importlib.import_module(request["module"])
    replacement = getattr(replacement, request["object"]) if request["object"] else replacement
    if request["twin"]:
        module, _, name = request["twin"].rpartition(".")
        twin = getattr(importlib.import_module(module), name)
        return {"gap": gap(*twin_calls(request["operator"], twin, replacement))}
    try:
        kernel = load("kernel", compile_extension(CppExtension("kernel", [request["unit"]]), "-O2"))
    except NotCompiled as error:
        return error.answer
    # A plugin keeps only the functions that it uses.
    calls = [one for one in kernel_calls(request["operator"]) if hasattr(replacement, one[0])]
    (expected, before), (found, after) = (_timed(one, calls) for one in (kernel, replacement))
    names = list(dict.fromkeys(name for name, _ in calls))
    return {"gap": gap(expected, found), "functions": names, "time": after / max(before, 1e-6)}


def gap(expected: Any, found: Any) -> float:
    """The largest difference, as a share of the largest value if that is above one."""
    if isinstance(expected, (list, tuple)):
        return max(map(gap, expected, found)) if len(expected) == len(found) else math.inf
    expected, found = torch.as_tensor(expected), torch.as_tensor(found)
    if expected.shape != found.shape or expected.dtype != found.dtype:
        return math.inf
    difference = (expected.double() - found.double()).abs().nan_to_num(math.inf).max()
    return float(difference / expected.abs().max().clamp(min=1))


def _timed(module: Any, calls: Calls) -> tuple[list[Any], float]:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        results = [getattr(module, name)(*arguments) for name, arguments in calls]
        times.append(time.process_time() - start)
    return results, min(times)
