"""Which names of a config are mmdet's settings, for the engine that edits configs."""

from collections.abc import Mapping
from typing import Any

from codemods.mmdet.moved_keys import MOVED, REPLACED
from migrate.api import Config

OLD_SETTINGS = frozenset(key.partition(".")[0] for key in (*MOVED, *REPLACED)) | {
    *("resume_from", "auto_resume", "seed", "mp_start_method", "opencv_num_threads")
}
_NEW_SETTINGS = frozenset(key.partition(".")[0] for key in MOVED.values()) | {
    *("param_scheduler", "test_evaluator", "val_cfg", "test_cfg", "log_processor", "visualizer"),
    *("resume", "randomness", "model_wrapper_cfg", "tta_model", "tta_pipeline"),
    "model.data_preprocessor",
}
DECIDING_KEYS = frozenset(REPLACED.keys() - {"total_epochs", "resume_from"}) | {
    *("model", "type", "train", "val", "test", "dataset", "datasets", "pipeline", "transforms"),
    *("size", "crop_size", "img_scale", "flip", "policy", "step", "warmup", "metric"),
}
_LOOP_KEYS = {"max_epochs", "max_iters", "by_epoch", "val_interval", "val_begin", "fp16"}
_IN_BOTH = {
    *("model", "work_dir", "load_from", "log_level", "custom_hooks", "custom_imports"),
    "find_unused_parameters",
}


def new_settings(config: Config) -> list[str]:
    models = {key for key in ("train_cfg", "test_cfg") if not is_loop(config.get(key))}
    return sorted(filter(config.has, _NEW_SETTINGS - models))


def is_loop(section: Any) -> bool:
    """Whether a top-level `train_cfg` or `test_cfg` is mmengine's. It used to be the model's."""
    is_dict = isinstance(section, dict)
    return is_dict and (
        str(section.get("type")).endswith("Loop") or bool(_LOOP_KEYS & set(section))
    )


def is_setting(name: str) -> bool:
    return any(name in names for names in (OLD_SETTINGS, _NEW_SETTINGS, _IN_BOTH))


def is_config(values: Mapping[str, Any]) -> bool:
    model = values.get("model")
    return isinstance(model, dict) and {"type", "backbone"} <= model.keys()


def is_complete(config: Mapping[str, Any]) -> bool:
    return "model" in config and ("data" in config or "train_dataloader" in config)
