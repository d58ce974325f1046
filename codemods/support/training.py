"""mmengine's ``Runner``, for a script that has built its own model and dataset."""

from __future__ import annotations

import copy
from typing import Any

import mmengine.runner
import torch
from mmengine.dist import sync_random_seed
from mmengine.model import MMDistributedDataParallel

FROM_CONFIG = (
    *("train_cfg", "auto_scale_lr", "optim_wrapper", "param_scheduler", "custom_hooks"),
    *("load_from", "resume", "env_cfg", "log_processor", "log_level", "visualizer"),
)
FOR_VALIDATION = ("val_dataloader", "val_cfg", "val_evaluator")


class Runner(mmengine.runner.Runner):
    def _init_model_weights(self) -> None:
        """The script has initialised the weights, and may have loaded some since."""

    def save_checkpoint(self, *args: Any, meta: Any = None, **kwargs: Any) -> None:
        super().save_checkpoint(*args, meta={**self.script_meta, **(meta or {})}, **kwargs)


def train_detector(
    model: Any,
    dataset: Any,
    cfg: Any,
    distributed: bool = False,
    validate: bool = False,
    timestamp: str | None = None,
    meta: dict[str, Any] | None = None,
) -> None:
    """Train ``model`` on ``dataset``, or on the first of a list, as the config says."""
    settings = copy.deepcopy(cfg)
    keys = (*FROM_CONFIG, *(FOR_VALIDATION if validate else ()))
    hooks = settings.get("default_hooks", {})
    stored = (hooks.get("checkpoint") or {}).pop("meta", {})
    loader = dict(settings.train_dataloader)
    loader["dataset"] = dataset[0] if isinstance(dataset, (list, tuple)) else dataset
    if torch.cuda.is_available() and not distributed:
        torch.cuda.set_device(cfg.get("gpu_ids", [0])[0])
    if distributed and not torch.cuda.is_available():
        # The runner's own wrapping names a GPU.
        unused = cfg.get("find_unused_parameters", False)
        model = MMDistributedDataParallel(
            model, broadcast_buffers=False, find_unused_parameters=unused
        )
    seeding = dict(seed=cfg.get("seed"), deterministic=torch.backends.cudnn.deterministic)
    runner = Runner(
        model,
        cfg.work_dir,
        train_dataloader=loader,
        default_hooks=hooks,
        launcher="pytorch" if distributed else "none",  # the process group is up already
        randomness=cfg.get("randomness", seeding),
        default_scope=cfg.get("default_scope", "mmdet"),
        cfg=cfg,
        **{key: settings[key] for key in keys if key in settings},
    )
    runner.script_meta = {**(meta or {}), **stored}
    runner.script_meta.pop("config", None)  # the runner stores it as `cfg`
    runner.train()


def set_random_seed(seed: int, deterministic: bool = False) -> None:
    """mmengine's also forbids every operator that has no deterministic form."""
    mmengine.runner.set_random_seed(seed)
    if deterministic:
        torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False


def init_random_seed(seed: int | None = None, device: Any = None) -> int:
    return sync_random_seed() if seed is None else seed
