"""What `migrate checkpoint` must know of stock mmdet: how it builds and labels models."""

from __future__ import annotations

from typing import Any


def installed_version() -> str:
    import mmdet

    return mmdet.__version__


def build_model(path: str, series: int) -> Any:
    """Without fetching any weights."""
    return _on_mmengine(path) if series >= 3 else _on_mmcv(path)


def recorded_version(content: dict[str, Any]) -> Any:
    meta = content["meta"]
    if "mmdet_version" not in meta and ("dataset_meta" in meta or "message_hub" in content):
        return "3.0.0"  # mmengine does not record mmdet's release
    return meta.get("mmdet_version")


def class_names(meta: dict[str, Any]) -> list[str] | None:
    names = meta.get("CLASSES")
    if isinstance(names, str):
        return [names]  # `CLASSES = ('table')` lacks its comma in many one-class projects
    return None if names is None else list(map(str, names))


def new_meta(old: dict[str, Any], series: int) -> dict[str, Any]:
    """The old config text is left out: mmengine would try to build from it."""
    new: dict[str, Any] = {key: old[key] for key in ("epoch", "iter") if type(old.get(key)) is int}
    new["mmdet_version"], classes = installed_version(), class_names(old)
    if classes and series >= 3:
        new["dataset_meta"] = {"classes": tuple(classes)}
    elif classes:
        new["CLASSES"] = tuple(classes)
    return new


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
