"""One interpreter's share of a verification: import the stack once, then fork a probe at a time."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any, Callable

from . import guards, tracing
from .isolation import Probes


def main(request: dict[str, Any]) -> None:
    root, results = Path.cwd(), Path(request["results"])
    sys.path += request["above"]
    tracing.set_root(request["root"])
    guards.protect(request["project"])
    warnings.simplefilter("ignore")
    probes = Probes(root, request["limit"], request["memory"])
    probes.run(results / "stack.json", partial(_work, request, probes, results))


def _work(request: dict[str, Any], probes: Probes, results: Path) -> None:
    config_class = import_stack(request["package"], request["old"])
    probes.report(None)

    from .measuring import Measurement

    if request["modules"]:
        each = partial(_failures, probes, importlib.import_module, request["modules"])
        probes.run(results / "modules.json", each)
    if request["configs"]:
        each = partial(_failures, probes, config_class.fromfile, request["configs"])
        probes.run(results / "configs.json", each)
    for job in request["jobs"]:
        Measurement(job, probes).take()
    os._exit(0)


def import_stack(package: str, old: bool) -> Any:
    if importlib.util.find_spec("yapf"):
        guards.skip_formatting()
    import cv2
    import mmcv

    cv2.setNumThreads(0)
    guards.skip_pauses()
    guards.allow_sync_batch_norm()
    if old:
        guards.ignore_cuda()
    library = mmcv if hasattr(mmcv, "Config") else importlib.import_module("mmengine")
    importlib.import_module(f"{library.__name__}.runner")
    for part in ("models", "datasets", "apis", "engine", "evaluation"):
        if importlib.util.find_spec(f"{package}.{part}"):
            importlib.import_module(f"{package}.{part}")
    if old:
        guards.default_to_cpu()
    return library.Config


def _failures(probes: Probes, attempt: Callable[[str], Any], names: list[str]) -> dict[str, Any]:
    failures = {}
    for name in names:
        probes.renew()
        sys.argv = [name]
        try:
            attempt(name)
        except (Exception, SystemExit) as error:
            failures[name] = probes.describe(error)
    return failures
