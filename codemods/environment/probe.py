"""Runs in a new environment: call a kernel, import the project, and build a config's model."""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any


def main(request: dict[str, Any]) -> str:
    # Caching the libraries' bytecode now makes every later start quicker.
    sys.dont_write_bytecode = False
    import mmcv.ops
    import torch

    mmcv.ops.nms(torch.ones(1, 4).numpy(), torch.ones(1).numpy(), 0.5)
    engine = mmcv if hasattr(mmcv, "Config") else importlib.import_module("mmengine")
    importlib.import_module(f"{engine.__name__}.runner")
    if request["stock"]:
        importlib.import_module("mmdet.apis")
    sys.dont_write_bytecode = True

    done = f"torch {torch.__version__} and mmcv {mmcv.__version__} work"
    if not request["package"]:
        return f"{done}."
    os.chdir(request["root"])
    models = importlib.import_module(f"{request['package']}.models")
    for name in (f"{request['package']}.datasets", *request["modules"]):
        importlib.import_module(name)
    for path in request["configs"]:
        model = _build(engine.Config.fromfile(path), models)
        size = sum(weight.numel() for weight in model.parameters())
        return f"{done}, the project imports, and {path} builds ({size:,} parameters)."
    return f"{done}, and the project imports. It has no config to build."


def _build(config: Any, models: Any) -> Any:
    _forget_pretrained(config.model)
    if not hasattr(models, "build_detector"):
        from mmdet.registry import MODELS
        from mmengine.registry import init_default_scope

        init_default_scope(config.get("default_scope", "mmdet"))
        return MODELS.build(config.model)
    if "train_dataloader" in config:
        return models.build_detector(config.model)
    # Before mmengine took these two names, they were the model's.
    return models.build_detector(config.model, config.get("train_cfg"), config.get("test_cfg"))


def _forget_pretrained(settings: Any) -> None:
    """Old detectors load their pretrained weights while they are being built."""
    if isinstance(settings, dict):
        if settings.get("pretrained"):
            settings["pretrained"] = None
        for value in settings.values():
            _forget_pretrained(value)
