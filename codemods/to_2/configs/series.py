"""Telling the configs that are already written for 3.x."""

from codemods.mmdet.config_vocabulary import is_loop
from migrate.api import Config

_MMENGINE_KEYS = ("train_dataloader", "test_dataloader", "optim_wrapper", "param_scheduler")


def is_for_mmengine(config: Config) -> bool:
    """There `total_epochs` is a free variable, and `train_cfg` is the loop."""
    return is_loop(config.get("train_cfg")) or any(key in config for key in _MMENGINE_KEYS)
