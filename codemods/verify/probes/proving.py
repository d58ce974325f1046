"""The losses, gradients and detections of bare models on one made-up batch.

The old stack scales the weights, and the new one takes them over.
"""

from __future__ import annotations

import importlib
import importlib.util
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from . import chance, guards, tracing, weights
from .batches import Batch, sections
from .isolation import Probes
from .predictions import detections_of
from .session import Session
from .worker import import_stack

_ATTEMPTS = ((256, 0), (384, 0), (384, 1), (384, 2))
"""The image's side and the seed of the weights, until the old model detects a box."""
_COUNTS = ("nms_pre", "nms_post", "max_num", "max_per_img", "num")
_SETTINGS = ("train_cfg", "test_cfg")
_LOADED = ("pretrained", "teacher_ckpt")


class _Bare(Session):
    def __init__(self, model: Any) -> None:
        self.model = model


def main(request: dict[str, Any]) -> dict[str, Any]:
    tracing.set_root(Path.cwd())
    guards.protect(request["project"])
    warnings.simplefilter("ignore")
    config_class = import_stack("mmdet", request["old"])
    if importlib.util.find_spec("torchvision"):  # a runner imports it, and code counts on that
        importlib.import_module("torchvision")
    guards.allow_masked_convolutions()
    guards.allow_inverted_regions()
    guards.mend_gelu()
    for module in request["modules"]:
        importlib.import_module(module)
    probes, results = Probes(Path.cwd(), request["limit"], request["memory"]), {}
    for config, name in request["configs"].items():
        for attempt in _ATTEMPTS if request["old"] else [torch.load(name)["attempt"]]:
            measure = partial(_measure, config_class, config, Path(name), request["old"], attempt)
            results[config] = probes.run(Path(name).with_suffix(".json"), measure)
            images = results[config].get("value", {}).get("detections", ())
            if not all(_is_inverted(one["box"]) for found in images for one in found):
                break
    return results


def _is_inverted(box: list[float]) -> bool:
    return len(box) == 4 and any(box) and (box[2] <= box[0] or box[3] <= box[1])


def _measure(
    config_class: Any, config: str, path: Path, is_old: bool, attempt: tuple[int, int]
) -> dict[str, Any]:
    side, seed = attempt
    # Models read configs too, such as that of a teacher.
    read = config_class.fromfile
    config_class.fromfile = lambda *arguments, **options: _reduced(read(*arguments, **options))
    cfg = config_class.fromfile(config)
    model = _build(cfg, is_old)
    session, batch = _Bare(model), Batch(cfg, is_old, side)
    chance.switch_off_dropout(session.named("modules").values())
    guards.default_to_cpu()
    model.train()
    if is_old:
        weights.calibrate(session, 0.5, seed)
        with torch.no_grad(), chance.fixed(chance.CALM, np.inf):
            batch.losses(model)
        sizes = {name: one.norm().item() for name, one in session.named("parameters").items()}
        torch.save(dict(sizes=sizes, buffers=session.named("buffers"), attempt=attempt), path)
    saved = torch.load(path)
    _restore(session, saved["sizes"], saved["buffers"], seed)
    with chance.fixed(chance.CALM, np.inf):
        terms = {key: _total(value) for key, value in batch.losses(model).items() if "loss" in key}
        torch.stack(list(terms.values())).sum().backward()
        model.eval()
        with torch.no_grad():
            found = [detections_of(one) for one in batch.predictions(model)]
    parameters = session.named("parameters")
    return {
        "parameters": {name: list(one.shape) for name, one in parameters.items()},
        "losses": {key: float(value) for key, value in terms.items()},
        "gradients": {
            name: float(one.grad.norm()) for name, one in parameters.items() if one.grad is not None
        },
        "detections": found,
    }


@torch.no_grad()
def _restore(session: Session, sizes: dict[str, float], buffers: dict[str, Any], seed: int) -> None:
    """Scaled random weights follow from their names and norms, so no large file is needed."""
    weights.randomise(session.named("parameters"), seed)
    for name, parameter in session.named("parameters").items():
        parameter *= float(f"{sizes.get(name, 1) / parameter.norm().item():.3g}")
    for name, buffer in session.named("buffers").items():
        if name in buffers and buffers[name].shape == buffer.shape:
            buffer.copy_(buffers[name])


def _total(value: Any) -> Any:
    return value.mean() if torch.is_tensor(value) else sum(one.mean() for one in value)


def _reduced(cfg: Any) -> Any:
    """Without files to load, and with fewer boxes."""
    for section in sections([cfg.get(key) for key in ("model", *_SETTINGS)]):
        for key, value in list(section.items()):
            if key in _LOADED or (key == "init_cfg" and "Pretrained" in str(value)):
                section[key] = None
            elif key in _COUNTS and isinstance(value, int) and value >= 100:
                section[key] = value // (16 if value >= 500 else 8)
    return cfg


def _build(cfg: Any, is_old: bool) -> Any:
    if is_old:
        outside = {key: cfg[key] for key in _SETTINGS if key in cfg}
        return importlib.import_module("mmdet.models").build_detector(cfg.model, **outside)
    importlib.import_module("mmdet.utils").register_all_modules()
    importlib.import_module("mmengine").MessageHub.get_current_instance().update_info_dict(
        dict(epoch=0, iter=0)
    )
    model = importlib.import_module("mmdet.registry").MODELS.build(cfg.model)
    for name, part in model.named_children():  # the runner would; the backbone's takes long
        if name != "backbone" and hasattr(part, "init_weights") and not hasattr(model, "detector"):
            part.init_weights()
    return model
