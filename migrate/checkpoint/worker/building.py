"""Building a config's model on the installed mmdet, without fetching any weights."""

from __future__ import annotations

from typing import Any

from .weights import Refusal


def build_model(path: str, series: int) -> Any:
    try:
        return _on_mmengine(path) if series >= 3 else _on_mmcv(path)
    except Exception as error:
        raise Refusal(
            f"the model of {path} does not build on mmdet {series}.x "
            f"({type(error).__name__}: {error}); run `migrate upgrade` on the config first, "
            "and name the interpreter that it was migrated for"
        ) from None


def _on_mmengine(path: str) -> Any:
    from mmdet.registry import MODELS
    from mmengine.config import Config
    from mmengine.registry import init_default_scope

    config = Config.fromfile(path)
    init_default_scope(config.get("default_scope") or "mmdet")
    return MODELS.build(_without_downloads(config.model))


def _on_mmcv(path: str) -> Any:
    from mmcv import Config
    from mmdet.models import build_detector

    return build_detector(_without_downloads(Config.fromfile(path).model))


def _without_downloads(value: Any) -> Any:
    """Blank the weights that are loaded on construction; the rest wait for `init_weights`."""
    if isinstance(value, dict):
        if "teacher_ckpt" in value:
            value["teacher_ckpt"] = None
        if value.get("pretrained") is True:
            value["pretrained"] = False
        _without_downloads(list(value.values()))
    elif isinstance(value, (list, tuple)):
        for item in value:
            _without_downloads(item)
    return value
