"""The base of a runner that was written for mmcv 0.x, with the constructor and helpers of then."""

from __future__ import annotations

import logging
from typing import Any

import torch
from mmcv.runner import EpochBasedRunner, obj_from_dict

from .run_log import run_logger


class Runner(EpochBasedRunner):
    meta: Any = None  # for a subclass that has its own copy of the constructor

    def __init__(
        self,
        model: Any,
        batch_processor: Any,
        optimizer: Any = None,
        work_dir: str | None = None,
        log_level: Any = logging.INFO,
        logger: logging.Logger | None = None,
        meta: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        optimizer = optimizer and self.init_optimizer(optimizer)
        logger = logger or self.init_logger(work_dir, log_level)
        super().__init__(model, batch_processor, optimizer, work_dir, logger, meta)

    def init_optimizer(self, optimizer: Any) -> Any:
        if isinstance(optimizer, dict):
            return obj_from_dict(optimizer, torch.optim, dict(params=self.model.parameters()))
        return optimizer

    def init_logger(self, log_dir: str | None = None, level: Any = logging.INFO) -> logging.Logger:
        return run_logger(log_dir, level)

    def build_hook(self, args: Any, hook_type: Any = None) -> Any:
        return hook_type(**args) if isinstance(args, dict) else args

    def register_lr_hooks(self, lr_config: Any) -> None:
        self.register_lr_hook(lr_config)
