"""The tensors that reach the backbone, at their real size. The backbone itself does not run."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

import torch

from . import chance, tracing
from .isolation import Unmeasurable
from .session import Session, parts

GRID = 6


class _Arrived(BaseException):
    pass


def training(session: Session) -> list[dict[str, Any]]:
    """One batch for each quantile of the random choices."""
    reach, draws = _watch_backbone(session.model), []
    for quantile in chance.QUANTILES:
        with chance.fixed(quantile) as dice:
            samples = session.samples(0)
            draw = _targets(samples[0])
            draw.update(reach(session.forward_training, samples))
        draws.append({**draw, "rolled": dice.rolled})
    return draws


def may_lack_boxes(session: Session) -> bool:
    """Whether the training set keeps images without objects, or a transform can leave none."""
    for part in parts(session.dataset):
        options = {**vars(part), **(vars(part).get("filter_cfg") or {})}
        if options.get("filter_empty_gt") is False or options.get("allow_negative_crop"):
            return True
    with chance.fixed(chance.CALM):
        samples = (session.dataset[index] for index in range(min(8, len(session.dataset))))
        return any(_targets(sample).get("boxes") == [] for sample in samples)


def testing(session: Session) -> dict[str, Any]:
    reach, dataset = _watch_backbone(session.model), session.test_dataset()
    with chance.fixed(chance.CALM):
        samples = [dataset[index] for index in range(min(3, len(dataset)))]
        draws = [{"img_shape": _image_shape(one), **reach(session.predict, one)} for one in samples]
    return {"draws": draws, "methods": tracing.methods(parts(dataset))}


def _watch_backbone(model: Any) -> Callable[[Callable[[Any], Any], Any], dict[str, Any]]:
    seen: list[Any] = []

    def stop(layer: Any, inputs: Any) -> None:
        seen.extend(tracing.tensors(inputs))
        raise _Arrived

    def reach(run: Callable[[Any], Any], data: Any) -> dict[str, Any]:
        seen.clear()
        with suppress(_Arrived):
            run(data)
        if not seen or seen[0].dim() != 4:
            raise Unmeasurable("no batch of images reached a backbone")
        return _digest(seen[0])

    for name, layer in model.named_modules():
        if name.endswith("backbone") or isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_pre_hook(stop)
    return reach


def _digest(images: Any) -> dict[str, Any]:
    """Coarse tiles tell where things are, and the sharpness tells how they were resampled."""
    images = images.detach().float()
    return {
        "shape": list(images.shape),
        "tiles": torch.nn.functional.adaptive_avg_pool2d(images, GRID).tolist(),
        "sharpness": float((images[0, :, 1:] - images[0, :, :-1]).abs().mean()),
    }


def _targets(sample: Any) -> dict[str, Any]:
    if "data_samples" in sample:
        truth = sample["data_samples"].get("gt_instances")
        boxes, labels = getattr(truth, "bboxes", None), getattr(truth, "labels", None)
    else:
        boxes, labels = _field(sample, "gt_bboxes"), _field(sample, "gt_labels")
    found: dict[str, Any] = {"boxes": getattr(boxes, "tensor", boxes), "labels": labels}
    listed = {key: value.tolist() for key, value in found.items() if hasattr(value, "tolist")}
    return {**listed, "img_shape": _image_shape(sample)}


def _image_shape(sample: Any) -> list[int]:
    meta = _field(sample, "data_samples", "img_metas", "img_meta")
    return [] if meta is None else list(map(int, meta.get("img_shape", ())[:2]))


def _field(sample: Any, *names: str) -> Any:
    """Out of its container, and out of the list that test-time augmentation makes."""
    value = next((sample[name] for name in names if name in sample), None)
    value = value[0] if isinstance(value, list) and value else value
    return getattr(value, "_data", value)
