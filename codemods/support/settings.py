"""mmengine's config sections as arguments for the project's own builders and hooks."""

from __future__ import annotations

import warnings
from datetime import timedelta
from typing import Any, Mapping

import torch
from mmengine.config import ConfigDict

from .keys import LOADER_NAMES, REPLACED, SPLITS, moved
from .unsupported import check_validation


def refuse_old_keys(keys: Any) -> None:
    """Nothing reads these any more, and a run must not go ahead without them in silence."""
    for key in keys:
        successor = REPLACED.get(key.split(".")[0])
        if successor:
            raise KeyError(f"{key} is no longer read: set {successor}")


def current_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Command-line overrides, with the paths of those keys that only moved brought up to date."""
    current = {}
    for key, value in options.items():
        path = moved(key) or key
        if key == "resume_from":
            path, current["resume"] = "load_from", value is not None
        if path != key:
            warnings.warn(f"The option {key} is now {path}", stacklevel=2)
        current[path] = value
    refuse_old_keys(current)
    return current


def loader_options(section: Mapping[str, Any]) -> ConfigDict:
    """A ``*_dataloader`` section as arguments of ``build_dataloader``."""
    names = {new: old for old, new in LOADER_NAMES.items()}
    return ConfigDict({names.get(key, key): section[key] for key in section if key != "dataset"})


def optimizer_options(cfg: Any) -> ConfigDict:
    """``optim_wrapper`` as the argument of ``build_optimizer``."""
    section = cfg.optim_wrapper
    rules = {key: section[key] for key in ("paramwise_cfg", "constructor") if key in section}
    return ConfigDict({**section.optimizer, **rules}) if rules else section.optimizer


def update_options(cfg: Any) -> ConfigDict:
    """``optim_wrapper`` as arguments of the project's own optimizer hook."""
    options = ConfigDict(grad_clip=cfg.optim_wrapper.get("clip_grad"), **cfg.get("update_hook", {}))
    if "accumulative_counts" in cfg.optim_wrapper:
        options.cumulative_iters = cfg.optim_wrapper.accumulative_counts
    return options


def amp_options(cfg: Any) -> ConfigDict | None:
    """The loss scaling of a mixed-precision config. None in full precision, as on the CPU."""
    section = cfg.get("optim_wrapper") or {}
    if section.get("type") != "AmpOptimWrapper" or not torch.cuda.is_available():
        return None
    return ConfigDict(loss_scale=section.get("loss_scale", "dynamic"))


def evaluation_options(cfg: Any) -> ConfigDict:
    """``val_evaluator`` and ``train_cfg.val_interval`` as arguments of the evaluation hook."""
    check_validation(cfg)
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
    for split in SPLITS:
        if cfg.get(f"{split}_dataloader"):
            dict.__setitem__(sections, split, cfg[f"{split}_dataloader"].dataset)
    return sections


def group_options(options: Mapping[str, Any], *only: str) -> dict[str, Any]:
    """``env_cfg.dist_cfg``, or some of its keys, as arguments of ``init_process_group``."""
    chosen = {key: value for key, value in options.items() if key in only or not only}
    if isinstance(chosen.get("timeout"), (int, float)):
        chosen["timeout"] = timedelta(seconds=chosen["timeout"])
    return chosen
