"""mmengine's config sections as arguments for the project's own builders and hooks."""

from __future__ import annotations

import re
import warnings
from datetime import timedelta
from typing import Any, Mapping

import torch
from mmengine.config import ConfigDict

# An option is the start of a dotted path. None: no single key took its place.
MOVED_OPTIONS = {
    r"data\.(?:samples|imgs)_per_gpu": "train_dataloader.batch_size",
    r"data\.workers_per_gpu": "train_dataloader.num_workers",
    r"data\.(train|val|test)(?:_dataloader)?\.samples_per_gpu": r"\1_dataloader.batch_size",
    r"data\.(train|val|test)_dataloader\.workers_per_gpu": r"\1_dataloader.num_workers",
    r"data\.(train|val|test)_dataloader": r"\1_dataloader",
    r"data\.(train|val|test)": r"\1_dataloader.dataset",
    r"optimizer\.(paramwise_cfg|constructor)": r"optim_wrapper.\1",
    r"optimizer": "optim_wrapper.optimizer",
    r"optimizer_config\.grad_clip": "optim_wrapper.clip_grad",
    r"total_epochs": "train_cfg.max_epochs",
    r"runner\.(max_epochs|max_iters)": r"train_cfg.\1",
    r"evaluation\.interval": "train_cfg.val_interval",
    r"evaluation": "val_evaluator",
    r"checkpoint_config": "default_hooks.checkpoint",
    r"log_config\.interval": "default_hooks.logger.interval",
    r"dist_params": "env_cfg.dist_cfg",
    r"cudnn_benchmark": "env_cfg.cudnn_benchmark",
}
REPLACED_SECTIONS = {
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
    "log_config": "default_hooks.logger",
    "workflow": "val_loss_interval",
    "resume_from": "load_from with resume=True",
}


def refuse_old_keys(keys: Any) -> None:
    """Nothing reads these any more, and a run must not go ahead without them in silence."""
    for key in keys:
        successor = REPLACED_SECTIONS.get(key.split(".")[0])
        if successor:
            raise KeyError(f"{key} is no longer read: set {successor}")


def current_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Command-line overrides, with the paths of those keys that only moved brought up to date."""
    current = {}
    for key, value in options.items():
        paths = (re.sub(rf"^{old}(?=\.|$)", new, key) for old, new in MOVED_OPTIONS.items())
        path = next((path for path in paths if path != key), key)
        if key == "resume_from":
            path, current["resume"] = "load_from", value is not None
        if path != key:
            warnings.warn(f"The option {key} is now {path}", stacklevel=2)
        current[path] = value
    refuse_old_keys(current)
    return current


def loader_options(section: Mapping[str, Any]) -> ConfigDict:
    """A ``*_dataloader`` section as arguments of ``build_dataloader``."""
    names = {"batch_size": "samples_per_gpu", "num_workers": "workers_per_gpu"}
    return ConfigDict({names.get(key, key): section[key] for key in section if key != "dataset"})


def optimizer_options(cfg: Any) -> ConfigDict:
    """``optim_wrapper`` as the argument of ``build_optimizer``."""
    section = cfg.optim_wrapper
    rules = {key: section[key] for key in ("paramwise_cfg", "constructor") if key in section}
    return ConfigDict({**section.optimizer, **rules}) if rules else section.optimizer


def update_options(cfg: Any) -> ConfigDict:
    """``optim_wrapper`` as arguments of the project's own optimizer hook."""
    return ConfigDict(grad_clip=cfg.optim_wrapper.get("clip_grad"), **cfg.get("update_hook", {}))


def amp_options(cfg: Any) -> ConfigDict | None:
    """The loss scaling of a mixed-precision config. None in full precision, as on the CPU."""
    section = cfg.get("optim_wrapper") or {}
    if section.get("type") != "AmpOptimWrapper" or not torch.cuda.is_available():
        return None
    return ConfigDict(loss_scale=section.get("loss_scale", "dynamic"))


def evaluation_options(cfg: Any) -> ConfigDict:
    """``val_evaluator`` and ``train_cfg.val_interval`` as arguments of the evaluation hook."""
    options = ConfigDict(cfg.get("val_evaluator") or {})
    loop = cfg.get("train_cfg") or {}
    for key, name in (("val_interval", "interval"), ("val_begin", "start")):
        if key in loop:
            options[name] = loop[key]
    return options


def phases(cfg: Any) -> list[tuple[str, int]]:
    """The phases that a run repeats, each with its number of epochs."""
    interval = cfg.get("val_loss_interval")
    return [("train", interval), ("val", 1)] if interval else [("train", 1)]


def runner_name(cfg: Any) -> str:
    """The name of the runner for this config."""
    stock = "IterBasedRunner" if "max_iters" in cfg.train_cfg else "EpochBasedRunner"
    return cfg.get("runner_type", stock)


def dataset_sections(cfg: Any) -> ConfigDict:
    """The training loader's options, and each split's dataset: the config's own, not a copy."""
    sections = loader_options(cfg.get("train_dataloader") or {})
    for split in ("train", "val", "test"):
        if cfg.get(f"{split}_dataloader"):
            dict.__setitem__(sections, split, cfg[f"{split}_dataloader"].dataset)
    return sections


def group_options(options: Mapping[str, Any], *only: str) -> dict[str, Any]:
    """``env_cfg.dist_cfg``, or some of its keys, as arguments of ``init_process_group``."""
    chosen = {key: value for key, value in options.items() if key in only or not only}
    if isinstance(chosen.get("timeout"), (int, float)):
        chosen["timeout"] = timedelta(seconds=chosen["timeout"])
    return chosen
