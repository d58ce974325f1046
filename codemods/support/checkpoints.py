"""Loading and saving weights, with the arguments and the key handling of mmcv 1."""

from __future__ import annotations

import logging
import re
import time
from collections import OrderedDict
from typing import Any, Iterable

import torch
from mmengine.dist import is_main_process
from mmengine.model import is_model_wrapper
from mmengine.runner import checkpoint as engine

from .logs import print_log

Renames = Iterable["tuple[str, str]"]


def load_checkpoint(
    model: torch.nn.Module,
    filename: str,
    map_location: Any = None,
    strict: bool = False,
    logger: Any = None,
    revise_keys: Renames = ((r"^module\.", ""),),
) -> dict[str, Any]:
    """Load weights from a path, an address, ``torchvision://`` or ``open-mmlab://``."""
    checkpoint = engine.CheckpointLoader.load_checkpoint(filename, map_location, logger)
    if not isinstance(checkpoint, dict):
        raise RuntimeError(f"{filename} holds no state_dict")
    stored = checkpoint.get("state_dict", checkpoint)
    weights: Any = OrderedDict(stored)
    for pattern, replacement in revise_keys:
        weights = OrderedDict((re.sub(pattern, replacement, key), weights[key]) for key in weights)
    weights._metadata = getattr(stored, "_metadata", {})
    load_state_dict(model, weights, strict, logger)
    return checkpoint


def load_state_dict(
    module: torch.nn.Module, state_dict: Any, strict: bool = False, logger: Any = None
) -> None:
    """Copy weights into a module, and report the keys that do not match.

    Every layer is shown all keys. mmengine and torch 2 show it only those under its own name, so
    a deformable convolution would not find offsets that were stored as ``conv2_offset``.
    """
    weights = state_dict.copy()
    versions = getattr(state_dict, "_metadata", None) or {}
    missing: list[str] = []
    unexpected: list[str] = []
    problems: list[str] = []

    def load(layer: torch.nn.Module, prefix: str) -> None:
        layer = layer.module if is_model_wrapper(layer) else layer
        version = versions.get(prefix[:-1], {})
        layer._load_from_state_dict(weights, prefix, version, True, missing, unexpected, problems)
        for name, child in layer._modules.items():
            if child is not None:
                load(child, f"{prefix}{name}.")

    load(module, "")
    missing = [key for key in missing if "num_batches_tracked" not in key]
    for label, keys in (("unexpected key", unexpected), ("missing keys", missing)):
        if keys:
            problems.append(f"{label} in source state_dict: {', '.join(keys)}")
    message = "\n".join(["The model and loaded state dict do not match exactly", *problems])
    if problems and strict:
        raise RuntimeError(message)
    if problems and is_main_process():
        print_log(message, logger, logging.WARNING)


def save_checkpoint(
    model: torch.nn.Module,
    filename: str,
    optimizer: Any = None,
    meta: dict[str, Any] | None = None,
    file_client_args: dict[str, Any] | None = None,
) -> None:
    """Save a model. mmengine's function of this name takes a finished dict instead."""
    model = model.module if is_model_wrapper(model) else model
    meta = dict(meta or {}, time=time.asctime())
    if getattr(model, "CLASSES", None) is not None:
        meta["CLASSES"] = model.CLASSES
    checkpoint = dict(meta=meta, state_dict=engine.weights_to_cpu(model.state_dict()))
    if isinstance(optimizer, dict):
        checkpoint["optimizer"] = {name: one.state_dict() for name, one in optimizer.items()}
    elif optimizer is not None:
        checkpoint["optimizer"] = optimizer.state_dict()
    engine.save_checkpoint(checkpoint, filename, file_client_args)
