"""Where the keys of a 2.x config go, for configs, code and command lines alike.

`MOVED` and `REPLACED` hold for a fork, whose datasets and evaluation keep their arguments. They are
in a support module because a migrated fork applies them to its `--cfg-options` when it runs.
The `STOCK_` tables say what is different on mmdet 3.3.
"""

import re

from codemods.support.keys import LOADER_NAMES, MOVED, REPLACED, SPLITS, entry_for, moved

__all__ = ["LOADER_NAMES", "MOVED", "REPLACED", "SPLITS", "entry_for", "moved"]

STOCK_MOVED = {old: new for old, new in MOVED.items() if old != "evaluation"} | {
    "evaluation.metric": "val_evaluator.metric",
    "evaluation.classwise": "val_evaluator.classwise",
    "seed": "randomness.seed",
    "auto_resume": "resume",
}
STOCK_REPLACED = REPLACED | {
    "data": "the *_dataloader sections; pipeline steps have new names and places",
    "evaluation": "val_evaluator and default_hooks.checkpoint",
    "workflow": "train_cfg.val_interval",
    "model.pretrained": "model.backbone.init_cfg.checkpoint",
}
DATASET_KEYS = {
    "img_prefix": "data_prefix.img",
    "seg_prefix": "data_prefix.seg",
    "classes": "metainfo.classes",
    "filter_empty_gt": "filter_cfg.filter_empty_gt",
}
"""The arguments of a stock dataset that moved inside it."""

_IN_DATASET = re.compile(r"(\w+)_dataloader((?:\.dataset)+)\.(.+)")


def replacement(key: str, stock: bool = False) -> str | None:
    """In words, what to set instead of a dotted key that is no longer read."""
    table = STOCK_REPLACED if stock else REPLACED
    return table.get(entry_for(key, table) or "")


def stock_keys(key: str) -> list[str] | None:
    """The keys that take the value of a dotted 2.x key on mmdet 3.3; None if no key does."""
    if key == "data.workers_per_gpu":
        return [f"{split}_dataloader.num_workers" for split in SPLITS]
    new = moved(key, STOCK_MOVED)
    if new is None:
        return None if replacement(key, stock=True) else [key]
    if not (match := _IN_DATASET.fullmatch(new)):
        return None if new.endswith(".dataset") else [new]
    split, nesting, argument = match.groups()
    if argument.startswith("pipeline"):
        return None
    keys = [f"{split}_dataloader{nesting}.{DATASET_KEYS.get(argument, argument)}"]
    is_evaluated = split != "train" and (nesting, argument) == (".dataset", "ann_file")
    return [*keys, f"{split}_evaluator.ann_file"] if is_evaluated else keys
