"""Keep the project as it is, save time, and let old code run without a GPU."""

from __future__ import annotations

import os
import sys
import time
from inspect import isfunction
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_CHANGES = {"os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2}


def protect(project: str) -> None:
    """Probes run in a copy, but its data folders are links into the project."""

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            paths = arguments[:1] if arguments[2] & _WRITING else ()
        else:
            paths = arguments[: _CHANGES.get(event, 0)]
        for path in paths:
            real = "" if isinstance(path, int) else os.fsdecode(os.path.realpath(path))
            if real.startswith(f"{project}/"):
                raise PermissionError(f"verify does not let the project write {real}")

    sys.addaudithook(refuse)


def skip_pauses() -> None:
    """Runners pause between epochs for the sake of loader processes, and none is started."""
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(0 if seconds in (1, 2) else seconds)


def skip_formatting() -> None:
    """Scripts log their config through yapf several times, which outlasts all the probes."""
    from yapf.yapflib import yapf_api

    format_code = yapf_api.FormatCode

    def check_only(text: str, *arguments: Any, **options: Any) -> tuple[str, bool]:
        format_code("", *arguments, **options)  # fails if this yapf is too new for the stack
        compile(text, "config", "exec")
        return text, False

    yapf_api.FormatCode = check_only


def allow_sync_batch_norm() -> None:
    """It needs a GPU only to share its statistics, so here each process keeps its own."""
    import torch

    torch.nn.SyncBatchNorm.forward = torch.nn.modules.batchnorm._BatchNorm.forward
    torch.nn.parallel.DistributedDataParallel._passing_sync_batchnorm_handle = lambda *_: None


def allow_inverted_regions() -> None:
    """Random weights give boxes of negative size, which only RoIAlign's CPU kernel rejects."""
    import torch

    def lenient(operator: Any) -> Any:
        def call(features: Any, regions: Any, *arguments: Any, **options: Any) -> Any:
            ends = torch.max(regions[:, 1:3], regions[:, 3:5])
            return operator(features, torch.cat([regions[:, :3], ends], 1), *arguments, **options)

        return call

    compiled = sys.modules.get("mmcv._ext")
    for name in ("roi_align_forward", "roi_align_backward") if compiled else ():
        setattr(compiled, name, lenient(getattr(compiled, name)))


def allow_masked_convolutions() -> None:
    """mmcv has only a GPU kernel for them, which computes what the mask leaves."""
    import torch
    from mmcv.ops import MaskedConv2d

    def forward(layer: Any, inputs: Any, mask: Any = None) -> Any:
        outputs = torch.nn.Conv2d.forward(layer, inputs)
        return outputs if mask is None else outputs * (mask > 0)

    MaskedConv2d.forward = forward


def mend_gelu() -> None:
    """oneDNN's kernel reads garbage from a gradient whose axes were permuted."""
    import torch

    gelu = torch.nn.functional.gelu

    def call(*arguments: Any, **options: Any) -> Any:
        result = gelu(*arguments, **options)
        if result.requires_grad:
            result.register_hook(lambda one: one if one is None else one.contiguous())
        return result

    torch.nn.functional.gelu = call


def ignore_cuda() -> None:
    """For old code only: the migrated code must find the CPU by itself."""
    import torch

    torch.nn.Module.cuda = torch.Tensor.cuda = lambda self, *arguments, **options: self


def default_to_cpu() -> None:
    """mmdet makes anchors on the GPU unless it is told otherwise."""
    homes = (".core.anchor", ".task_modules.prior_generators")
    modules = [one for name, one in sys.modules.items() if any(home in name for home in homes)]
    kinds = [one for module in modules for one in vars(module).values() if isinstance(one, type)]
    for method in (one for kind in kinds for one in vars(kind).values() if isfunction(one)):
        if method.__defaults__:
            method.__defaults__ = tuple(
                "cpu" if isinstance(one, str) and one == "cuda" else one
                for one in method.__defaults__
            )
