"""Settings of mmdet 3 that this project's own loaders and evaluation would ignore in silence."""

from __future__ import annotations

from typing import Any

import mmengine.hooks

from .keys import SPLITS

_NO_VAL_LOOP = "needs mmengine's validation loop, and this project validates in a hook of its own"


def check_validation(cfg: Any) -> None:
    if ((cfg.get("default_hooks") or {}).get("checkpoint") or {}).get("save_best"):
        instead = "set val_evaluator.save_best, with the metric's name as the dataset gives it"
        raise ValueError(f"default_hooks.checkpoint.save_best {_NO_VAL_LOOP}: {instead}")
    for key in ("val_evaluator", "test_evaluator"):
        for metric in cfg[key] if isinstance(cfg.get(key), list) else [cfg.get(key) or {}]:
            if str(metric.get("type")).endswith("Metric"):
                instead = "give val_evaluator only arguments, such as metric='bbox'"
                message = f"{key}: {metric['type']} is not used, since the dataset evaluates itself"
                raise ValueError(f"{message}: {instead}")


def check_samplers(cfg: Any, data_loader: Any) -> None:
    """A project may have a key ``sampler`` of its own; the class that it names is then in use."""
    in_use = {
        type(getattr(data_loader, key, None)).__name__ for key in ("sampler", "batch_sampler")
    }
    for split in SPLITS:
        for key in ("sampler", "batch_sampler"):
            section = (cfg.get(f"{split}_dataloader") or {}).get(key)
            kind = str(section.get("type")) if isinstance(section, dict) else ""
            if kind.endswith("Sampler") and kind not in in_use:
                instead = "the project's build_dataloader chooses the sampler"
                raise ValueError(f"{split}_dataloader.{key}: {kind} is not used: {instead}")


def check_hook(hook: Any) -> None:
    """Takes a hook, or its settings."""
    is_stated = isinstance(hook, dict) and hook.get("type") == "EMAHook" and "ema_type" in hook
    if is_stated or isinstance(hook, mmengine.hooks.EMAHook):
        instead = "use dict(type='EMAHook') with momentum, interval and warm_up"
        raise ValueError(f"mmengine's EMAHook {_NO_VAL_LOOP}: {instead}")
    if isinstance(hook, mmengine.hooks.EarlyStoppingHook):
        raise ValueError(f"EarlyStoppingHook {_NO_VAL_LOOP}")
