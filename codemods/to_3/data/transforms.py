"""Each stock 2.x transform, respelled in place so that it does the same in 3.x."""

import math
from collections.abc import Callable
from typing import Any

from codemods.to_3.config_helpers import as_list, convert_file_client, drop, insert_after
from migrate.api import Config, Safety, derived, rename

Step = dict[str, Any]
_BOX_FILTERS = ("min_bbox_size", "min_area_ratio", "max_aspect_ratio")
_COLOURS = {
    "ColorTransform": "Color",
    "BrightnessTransform": "Brightness",
    "ContrastTransform": "Contrast",
    "EqualizeTransform": "Equalize",
}
#: A guess at the side of a training image, where 3.x wants a share instead of pixels.
_USUAL_SIDE = 1000


def convert_step(step: Step, config: Config) -> None:
    if converter := _CONVERTERS.get(step.get("type", "")):
        converter(step, config)


def _swap(step: Step, name: str) -> None:
    """(height, width) became (width, height)."""
    size = step.get(name)
    if isinstance(size, list | tuple) and len(size) == 2 and size[0] != size[1]:
        step[name] = derived(size[::-1], size, "{}[::-1]")


def as_scale(scale: Any) -> Any:
    return tuple(scale) if isinstance(scale, list) else scale


def _load(step: Step, config: Config) -> None:
    if step["type"] == "LoadImageFromWebcam":
        step["type"] = "LoadImageFromNDArray"
    convert_file_client(step)
    drop(step, "denorm_bbox", "normed_bbox")  # the dataset now scales such boxes
    if step.get("with_label") is False:
        del step["with_label"]  # 3.x's RPN reads labels only to set them all to zero
    if step.get("channel_order") == "bgr":
        del step["channel_order"]


def _resize(step: Step, config: Config) -> None:
    mode = step.pop("multiscale_mode", "range")
    step.pop("override", None)
    if step.get("ratio_range") is None:
        step.pop("ratio_range", None)
    rename(step, "bbox_clip_border", "clip_object_border")
    step.setdefault("keep_ratio", True)
    scale = step.get("img_scale")
    several = isinstance(scale, list) and bool(scale) and isinstance(scale[0], list | tuple)
    if several and (len(step["img_scale"]) == 1 or "ratio_range" in step):
        step["img_scale"], several = step["img_scale"][0], False
    if not several:
        if "img_scale" in step:
            step["img_scale"] = as_scale(step["img_scale"])
        if "ratio_range" in step:
            step["type"] = "RandomResize"
        rename(step, "img_scale", "scale")
    elif mode == "value":
        step["type"] = "RandomChoiceResize"
        rename(step, "img_scale", "scales")
    else:
        # 2.x drew a long and a short side; 3.x draws each position on its own.
        upright = [one[0] < one[1] for one in step["img_scale"] if one[0] != one[1]]
        if any(upright) and not (step["keep_ratio"] and all(upright)):
            step["img_scale"] = [(max(one), min(one)) for one in step["img_scale"]]
        step["type"] = "RandomResize"
        rename(step, "img_scale", "scale")


def _flip(step: Step, config: Config) -> None:
    rename(step, "flip_ratio", "prob")
    if not step.get("prob") and not isinstance(step.get("prob"), float):
        step["prob"] = 0.0


def _pad(step: Step, config: Config) -> None:
    _swap(step, "size")
    fill = step.get("pad_val")
    if fill == 0:
        del step["pad_val"]
    elif isinstance(fill, int | float):
        step["pad_val"] = dict(img=fill, masks=fill, seg=255)
    fill = step.get("pad_val", {}).get("img")
    # OpenCV gives a lone number to the first channel only; 3.x spreads it if it is an int.
    if fill and isinstance(fill, int):
        step["pad_val"]["img"] = float(fill)


def _crop(step: Step, config: Config) -> None:
    if step.get("crop_type", "absolute") in ("absolute", "relative"):
        _swap(step, "crop_size")


def _mix(step: Step, config: Config) -> None:
    _swap(step, "border" if step["type"] == "RandomAffine" else "img_scale")
    if not step.pop("skip_filter", True):
        config.report(
            Safety.REVIEW,
            step,
            f"`{step['type']}` no longer drops boxes that come out tiny or thin",
            "add a `FilterAnnotations` step after it",
        )
    drop(step, *_BOX_FILTERS)


def _albu(step: Step, config: Config) -> None:
    step.pop("update_pad_shape", None)
    boxes = step.get("bbox_params") or {}
    if "gt_labels" in boxes.get("label_fields", ()):
        others = [name for name in boxes["label_fields"] if name != "gt_labels"]
        boxes["label_fields"] = ["gt_bboxes_labels", "gt_ignore_flags", *others]


def _nested(step: Step, config: Config) -> None:
    for steps in step.get("policies") or [step.get("transforms")]:
        for inner in as_list(steps):
            if isinstance(inner, dict):
                convert_step(inner, config)


def _geometric(step: Step, name: str, magnitude: float) -> None:
    axis = "Y" if step.pop("direction", "horizontal") == "vertical" else "X"
    step["type"] = name if name == "Rotate" else name + axis
    step.setdefault("prob", 0.5)
    step["min_mag"] = step["max_mag"] = round(float(magnitude), 1)
    rename(step, "img_fill_val", "img_border_value")
    if rename(step, "random_negative_prob", "reversal_prob"):
        step["reversal_prob"] = round(1.0 - step["reversal_prob"], 10)  # 3.x reverses above it


def _shear(step: Step, config: Config) -> None:
    slope = step.pop("level") / 10 * step.pop("max_shear_magnitude", 0.3)
    _geometric(step, "Shear", math.degrees(math.atan(slope)))


def _rotate(step: Step, config: Config) -> None:
    scale, centre = step.pop("scale", 1), step.pop("center", None)
    if scale != 1 or centre is not None:
        config.report(Safety.REVIEW, step, "`Rotate` now always turns about the centre, unscaled")
    _geometric(step, "Rotate", step.pop("level") / 10 * step.pop("max_rotate_angle", 30))


def _translate(step: Step, config: Config) -> None:
    pixels = int(step.pop("level") / 10 * step.pop("max_translate_offset", 250))
    config.report(
        Safety.REVIEW,
        step,
        f"`Translate` shifted by {pixels} pixels; 3.x shifts by tenths of the image's side",
        "set `min_mag` and `max_mag` to suit your image size",
    )
    step.pop("min_size", None)
    _geometric(step, "Translate", min(1.0, pixels / _USUAL_SIDE))


def _colour(step: Step, config: Config) -> None:
    factor = step.get("level", 0) / 10 * 1.8 + 0.1
    if abs(factor - round(factor, 1)) > 1e-9:
        message = f"3.x rounds this transform's strength of {factor:.3g} to {factor:.1f}"
        config.report(Safety.REVIEW, step, message)
    if not isinstance(step.get("level", 0), int):
        del step["level"]
        step["min_mag"] = step["max_mag"] = round(factor, 1)
    step["type"] = _COLOURS[step["type"]]
    insert_after(step, "level", "prob", step.get("prob", 0.5))


def _shift(step: Step, config: Config) -> None:
    rename(step, "shift_ratio", "prob")


_CONVERTERS: dict[str, Callable[[Step, Config], None]] = {
    "LoadImageFromFile": _load,
    "LoadImageFromWebcam": _load,
    "LoadMultiChannelImageFromFiles": _load,
    "LoadAnnotations": _load,
    "LoadPanopticAnnotations": _load,
    "Resize": _resize,
    "RandomFlip": _flip,
    "RandomShift": _shift,
    "Pad": _pad,
    "RandomCrop": _crop,
    "RandomCenterCropPad": _crop,
    "Mosaic": _mix,
    "MixUp": _mix,
    "RandomAffine": _mix,
    "Albu": _albu,
    "AutoAugment": _nested,
    "Compose": _nested,
    "Shear": _shear,
    "Rotate": _rotate,
    "Translate": _translate,
    **dict.fromkeys(_COLOURS, _colour),
}
