"""What scripts with their own loop use: loaders, wrappers and test loops over mmdet 3's parts.

A batch is mmdet 3's (``inputs`` and ``data_samples``); results are one array a class.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Sequence

import mmengine
import torch
from mmengine.dist import collect_results, is_main_process
from mmengine.runner import Runner
from torch.nn.parallel import DistributedDataParallel

from .containers import collate, to_device
from .inference import show_result
from .results import encode_mask_results, results_by_class


def build_dataloader(
    dataset: Any,
    samples_per_gpu: int,
    workers_per_gpu: int,
    num_gpus: int = 1,
    dist: bool = True,
    shuffle: bool = True,
    seed: int | None = None,
    runner_type: str | None = None,
    **options: Any,
) -> Any:
    """Each process gets its share. Training batches hold images of like shape."""
    options.update(dataset=dataset, batch_size=samples_per_gpu, num_workers=workers_per_gpu)
    options["sampler"] = dict(type="DefaultSampler", shuffle=shuffle)
    if not hasattr(dataset, "get_data_info"):  # a plain torch dataset
        options["collate_fn"] = partial(collate, samples_per_gpu=samples_per_gpu)
    elif shuffle:
        options["batch_sampler"] = dict(type="mmdet.AspectRatioBatchSampler")
    loader = Runner.build_dataloader(options, seed=seed)
    # Torch hides a batch sampler's own sampler, on which scripts call set_epoch.
    loader.__dict__["sampler"] = loader.batch_sampler.sampler
    return loader


class _Calls(torch.nn.Module):
    """Makes any method of a model its ``forward``, which is all that torch's wrapper follows."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module = module

    def forward(self, method: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.module, method)(*args, **kwargs)


class MMDataParallel(torch.nn.Module):
    """Calls a 3.x detector as 2.x ones were called, and any other model as it is."""

    def __init__(self, module: Any, device_ids: Sequence[Any] | None = None, dim: int = 0) -> None:
        super().__init__()
        self.device_ids = list(device_ids or ()) if torch.cuda.is_available() else []
        self.module = module.to(self.device_ids[0]) if self.device_ids else module
        self.is_detector = hasattr(module, "data_preprocessor")
        # Not a child module, or every parameter would be listed twice.
        self.__dict__["calls"] = _Calls(self.module)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if not self.is_detector:
            return self._call("__call__", *args, **kwargs)
        return_loss, rescale = kwargs.pop("return_loss", True), kwargs.pop("rescale", False)
        batch = self.module.data_preprocessor(kwargs, return_loss)
        if return_loss:
            return self.calls("__call__", **batch, mode="loss")
        samples = self.module.predict(batch["inputs"], batch["data_samples"], rescale=rescale)
        return results_by_class(self.module, samples)

    def train_step(self, data: Any, *args: Any, **kwargs: Any) -> Any:
        if not self.is_detector:
            return self._call("train_step", data, *args, **kwargs)
        loss, parts = self.module.parse_losses(self(**data))
        log_vars = {name: float(part) for name, part in parts.items()}
        return dict(loss=loss, log_vars=log_vars, num_samples=len(data["data_samples"]))

    def val_step(self, *args: Any, **kwargs: Any) -> Any:
        step = self.train_step if self.is_detector else partial(self._call, "val_step")
        return step(*args, **kwargs)

    def _call(self, method: str, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = to_device((args, kwargs), next(self.parameters()).device)
        return self.calls(method, *args, **kwargs)


class MMDistributedDataParallel(MMDataParallel):
    """Also averages gradients over all processes. Options are those of torch's wrapper."""

    def __init__(
        self, module: Any, device_ids: Sequence[Any] | None = None, **options: Any
    ) -> None:
        super().__init__(module, device_ids)
        self.__dict__["calls"] = DistributedDataParallel(
            self.calls, self.device_ids or None, **options
        )

    def no_sync(self) -> Any:
        return self.calls.no_sync()


mmengine.MODEL_WRAPPERS.register_module(f"{__name__}.MMDataParallel", module=MMDataParallel)


def build_dp(model: Any, device: str = "cuda", dim: int = 0, **options: Any) -> MMDataParallel:
    return MMDataParallel(model, **options)


def build_ddp(model: Any, device: str = "cuda", **options: Any) -> MMDistributedDataParallel:
    return MMDistributedDataParallel(model, **options)


@torch.no_grad()
def detect_all(model: MMDataParallel, data_loader: Any, on_result: Any = None) -> list[Any]:
    """The result of every image, with masks as run lengths."""
    model.eval()
    results: list[Any] = []
    progress = mmengine.ProgressBar(len(data_loader)) if is_main_process() else None
    for batch in data_loader:
        found = model(return_loss=False, rescale=True, **batch)
        for sample, result in zip(batch["data_samples"], found) if on_result else ():
            on_result(sample, result)
        results += map(_with_run_lengths, found)
        if progress:
            progress.update()
    return results


def single_gpu_test(
    model: MMDataParallel,
    data_loader: Any,
    show: bool = False,
    out_dir: str | None = None,
    show_score_thr: float = 0.3,
) -> list[Any]:
    """``detect_all``, which also shows or saves a picture of each result."""

    def draw(sample: Any, result: Any) -> None:
        model.module.dataset_meta = data_loader.dataset.metainfo
        target = out_dir and Path(out_dir, Path(sample.img_path).name)
        drawn = (model.module, sample.img_path, result, show_score_thr)
        show_result(*drawn, show=show, out_file=target)

    return detect_all(model, data_loader, draw if show or out_dir else None)


def _with_run_lengths(result: Any) -> Any:
    if isinstance(result, dict) and "ins_results" in result:
        return dict(result, ins_results=_with_run_lengths(result["ins_results"]))
    return (result[0], encode_mask_results(result[1])) if isinstance(result, tuple) else result


def multi_gpu_test(
    model: MMDataParallel, data_loader: Any, tmpdir: str | None = None, gpu_collect: bool = False
) -> list[Any] | None:
    """All processes' results, in the dataset's order, on the first process."""
    share, size = detect_all(model, data_loader), len(data_loader.dataset)
    return collect_results(share, size, *(("gpu",) if gpu_collect else ("cpu", tmpdir)))
