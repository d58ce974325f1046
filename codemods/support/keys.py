"""Where the training keys of an mmdet 2.x config are in one for mmengine."""

from __future__ import annotations

from typing import Mapping

SPLITS = ("train", "val", "test")
LOADER_NAMES = {"samples_per_gpu": "batch_size", "workers_per_gpu": "num_workers"}

# A key takes everything under it along, unless a longer entry says otherwise.
MOVED = {
    "data.imgs_per_gpu": "train_dataloader.batch_size",
    "data.samples_per_gpu": "train_dataloader.batch_size",
    "data.workers_per_gpu": "train_dataloader.num_workers",
    "data.persistent_workers": "train_dataloader.persistent_workers",
    "optimizer": "optim_wrapper.optimizer",
    "optimizer.paramwise_cfg": "optim_wrapper.paramwise_cfg",
    "optimizer.constructor": "optim_wrapper.constructor",
    "optimizer_config.grad_clip": "optim_wrapper.clip_grad",
    "optimizer_config.cumulative_iters": "optim_wrapper.accumulative_counts",
    "total_epochs": "train_cfg.max_epochs",
    "runner.max_epochs": "train_cfg.max_epochs",
    "runner.max_iters": "train_cfg.max_iters",
    "evaluation": "val_evaluator",
    "evaluation.interval": "train_cfg.val_interval",
    "checkpoint_config": "default_hooks.checkpoint",
    "log_config.interval": "default_hooks.logger.interval",
    "dist_params": "env_cfg.dist_cfg",
    "cudnn_benchmark": "env_cfg.cudnn_benchmark",
}
for _split in SPLITS:
    _loader = f"{_split}_dataloader"
    MOVED[f"data.{_split}"] = f"{_loader}.dataset"
    MOVED[f"data.{_split}.samples_per_gpu"] = f"{_loader}.batch_size"
    MOVED[f"data.{_loader}"] = _loader
    for _old, _new in LOADER_NAMES.items():
        MOVED[f"data.{_loader}.{_old}"] = f"{_loader}.{_new}"

# Top-level keys that nothing reads any more, each with what to set instead.
REPLACED = {
    "data": "train_dataloader, val_dataloader and test_dataloader",
    "optimizer": "optim_wrapper.optimizer",
    "optimizer_config": "optim_wrapper",
    "fp16": "optim_wrapper.type='AmpOptimWrapper'",
    "lr_config": "param_scheduler",
    "momentum_config": "param_scheduler",
    "runner": "train_cfg",
    "total_epochs": "train_cfg.max_epochs",
    "evaluation": "val_evaluator and train_cfg.val_interval",
    "checkpoint_config": "default_hooks.checkpoint",
    "log_config": "default_hooks.logger and visualizer",
    "workflow": "val_loss_interval",
    "resume_from": "load_from with resume=True",
}


def entry_for(key: str, table: Mapping[str, str]) -> str | None:
    """The longest entry of a table that is this dotted key, or a section around it."""
    around = (old for old in table if f"{key}.".startswith(f"{old}."))
    return max(around, key=len, default=None)


def moved(key: str, table: Mapping[str, str] = MOVED) -> str | None:
    """The new path of a dotted key, if it only moved."""
    old = entry_for(key, table)
    return None if old is None else table[old] + key[len(old) :]
