"""What scripts with their own loop use: loaders, wrappers and test loops over mmdet 3's parts.

A batch is mmdet 3's (``inputs`` and ``data_samples``); results are one array a class.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import mmengine
import torch
from mmengine.dist import collect_results, is_main_process
from mmengine.runner import Runner
from torch.nn.parallel import DistributedDataParallel

from .inference import show_result
from .results import by_class, count_classes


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
    if shuffle:
        options["batch_sampler"] = dict(type="mmdet.AspectRatioBatchSampler")
    loader = Runner.build_dataloader(options, seed=seed)
    if shuffle:
        # Torch hides a batch sampler's own sampler, on which scripts call set_epoch.
        loader.__dict__["sampler"] = loader.batch_sampler.sampler
    return loader


class MMDataParallel(torch.nn.Module):
    """Calls a 3.x detector as 2.x ones were called: ``model(return_loss=False, **batch)``."""

    def __init__(self, module: Any, device_ids: Sequence[Any] | None = None, dim: int = 0) -> None:
        super().__init__()
        self.device_ids = list(device_ids or ()) if torch.cuda.is_available() else []
        self.module = module.to(self.device_ids[0]) if self.device_ids else module

    def forward(self, return_loss: bool = True, rescale: bool = False, **batch: Any) -> Any:
        if return_loss:
            return self._losses(self.module.data_preprocessor(batch, True))
        count = count_classes(self.module)
        return [by_class(sample, count) for sample in self.predict(batch, rescale)]

    def predict(self, batch: dict[str, Any], rescale: bool = True) -> list[Any]:
        batch = self.module.data_preprocessor(batch, False)
        return self.module.predict(batch["inputs"], batch["data_samples"], rescale=rescale)

    def train_step(self, data: dict[str, Any], optimizer: Any = None) -> dict[str, Any]:
        loss, parts = self.module.parse_losses(self(**data))
        log_vars = {name: float(part) for name, part in parts.items()}
        return dict(loss=loss, log_vars=log_vars, num_samples=len(data["data_samples"]))

    val_step = train_step

    def _losses(self, batch: dict[str, Any]) -> dict[str, Any]:
        return self.module(**batch, mode="loss")


class MMDistributedDataParallel(MMDataParallel):
    """Also averages gradients over all processes. Options are those of torch's wrapper."""

    def __init__(
        self, module: Any, device_ids: Sequence[Any] | None = None, **options: Any
    ) -> None:
        super().__init__(module, device_ids)
        # Not a child module, or every parameter would be listed twice.
        self.__dict__["parallel"] = DistributedDataParallel(
            self.module, self.device_ids or None, **options
        )

    def no_sync(self) -> Any:
        return self.parallel.no_sync()

    def _losses(self, batch: dict[str, Any]) -> dict[str, Any]:
        return self.parallel(**batch, mode="loss")


mmengine.MODEL_WRAPPERS.register_module(f"{__name__}.MMDataParallel", module=MMDataParallel)


def build_dp(model: Any, device: str = "cuda", dim: int = 0, **options: Any) -> MMDataParallel:
    return MMDataParallel(model, **options)


def build_ddp(model: Any, device: str = "cuda", **options: Any) -> MMDistributedDataParallel:
    return MMDistributedDataParallel(model, **options)


@torch.no_grad()
def single_gpu_test(
    model: MMDataParallel,
    data_loader: Any,
    show: bool = False,
    out_dir: str | None = None,
    show_score_thr: float = 0.3,
) -> list[Any]:
    """The result of every image, with masks as run lengths."""
    model.eval()
    count, results = count_classes(model.module), []
    progress = mmengine.ProgressBar(len(data_loader)) if is_main_process() else None
    for batch in data_loader:
        for sample in model.predict(batch):
            results.append(by_class(sample, count, encode=True))
            if show or out_dir:
                model.module.dataset_meta = data_loader.dataset.metainfo
                target = out_dir and Path(out_dir, Path(sample.img_path).name)
                drawn = (model.module, sample.img_path, results[-1], show_score_thr)
                show_result(*drawn, show=show, out_file=target)
        if progress:
            progress.update()
    return results


def multi_gpu_test(
    model: MMDataParallel, data_loader: Any, tmpdir: str | None = None, gpu_collect: bool = False
) -> list[Any] | None:
    """All processes' results, in the dataset's order, on the first process."""
    share, size = single_gpu_test(model, data_loader), len(data_loader.dataset)
    return collect_results(share, size, *(("gpu",) if gpu_collect else ("cpu", tmpdir)))
