"""Verdicts on the tensors that reach the backbone."""

from statistics import StatisticsError, correlation, fmean
from typing import Any

from codemods.verify.compare.keys import either_place
from codemods.verify.compare.pair import Pair, close, flatten, show
from migrate.verify.checks import Lead, Status, Verdict, different, not_checked

SHARE = 2e-3
"""Of the range of the values."""
_SCOPES = {
    split: either_place(f"data.{split}") + r"|(model\.)?data_preprocessor"
    for split in ("train", "test")
}
_PADDING = (r"Pad\.size\w*", r"pad_size_divisor", "Pad", "data_preprocessor")
_RESIZING = (r"\w*Resize\.(img_)?scales?", "img_scale", r"\w*Crop\.crop_size", r"\w*Resize")
_NORMALISING = ("mean", "Normalize", "data_preprocessor")
_CHANNELS = ("bgr_to_rgb|rgb_to_bgr|to_rgb|channel_order", *_NORMALISING)
_FLIPPING = (r"RandomFlip\.(prob|flip_ratio)", "RandomFlip", "flip")
_ANNOTATIONS = ("LoadAnnotations", "metainfo|classes")


def training(pair: Pair) -> Verdict:
    old, new = pair.both("training_input")
    wrong = _compare(pair, "train", old, new)
    controlled = [
        verdict for verdict, index in wrong if not old[index]["rolled"] + new[index]["rolled"]
    ]
    if controlled:
        return controlled[0]
    if wrong:
        return not_checked(
            f"{len(wrong)} of {len(old)} batches differ in {wrong[0][0].detail}, but a transform "
            "draws random numbers in a way that cannot be made alike on both stacks"
        )
    return Verdict(Status.SAME, f"{len(old)} augmented batches with their boxes")


def testing(pair: Pair) -> Verdict:
    old, new = (one["draws"] for one in pair.both("test_input"))
    if len(old) != len(new) or not old:
        lead = pair.keys.like("dataset|test", within=_SCOPES["test"])
        return different("the number of test images", len(old), len(new), lead)
    if wrong := _compare(pair, "test", old, new):
        return wrong[0][0]
    return Verdict(Status.SAME, f"{len(old)} images, the first {_size(new[0]['shape'][1:])}")


def leads(pair: Pair, split: str) -> list[Lead]:
    """What about the input could explain other losses or detections."""
    verdict = training(pair) if split == "train" else testing(pair)
    if verdict.status is Status.DIFFERENT:
        return [Lead(f"{one.what}, as the input differs", one.place) for one in verdict.leads]
    # Many heads never read `img_shape`, so by itself it is no difference.
    draws = pair.both("training_input" if split == "train" else "test_input")
    old, new = ((one if split == "train" else one["draws"])[0]["img_shape"] for one in draws)
    pad = pair.keys.like(*_PADDING, within=_SCOPES[split]) if old != new else None
    note = f": img_shape is {_size(new)}, and was {_size(old)}"
    return [Lead(pad.what + note, pad.place)] if pad else []


def _compare(pair: Pair, split: str, old: Any, new: Any) -> list[tuple[Verdict, int]]:
    wrong = []
    for index, (before, after) in enumerate(zip(old, new, strict=True)):
        if found := _diagnose(before, after):
            detail, was, now, patterns = found
            lead = pair.keys.like(*patterns, "pipeline", within=_SCOPES[split])
            wrong.append((different(detail, was, now, lead), index))
    return wrong


def _diagnose(old: Any, new: Any) -> tuple[str, str, str, tuple[str, ...]] | None:
    """What differs, both values, and the keys that govern it."""
    sizes = _size(old["shape"]), _size(new["shape"])
    if old["shape"][0] != new["shape"][0]:
        return "the size of the batch", *sizes, ()  # the check of the settings names the key
    if old["shape"] != new["shape"]:
        if old["img_shape"] == new["img_shape"] or _same_boxes(old, new):
            return "the padded size", *sizes, _PADDING
        return "the size of the images", *sizes, _RESIZING
    values = list(flatten(old["tiles"]))
    floor = SHARE * (max(values) - min(values))
    if not close(old["tiles"], new["tiles"], 0, floor):
        return _diagnose_pixels(old, new, floor)
    if not close(old["sharpness"], new["sharpness"], 0.02):
        detail = "the sharpness (mean step between rows)"
        return detail, show(old["sharpness"]), show(new["sharpness"]), ("interpolation", *_RESIZING)
    for key, patterns in (
        ("boxes", _ANNOTATIONS),
        ("labels", _ANNOTATIONS[::-1]),
    ):
        if key in old and key in new and not close(old[key], new[key], 1e-4, 1e-2):
            return f"the first image's {key}", show(old[key][:4]), show(new[key][:4]), patterns
    return None


def _diagnose_pixels(old: Any, new: Any, floor: float) -> tuple[str, str, str, tuple[str, ...]]:
    before, after = old["tiles"][0], new["tiles"][0]
    if "boxes" in old and "boxes" in new and _mirrored(old, new):
        detail = "one stack flips the image and the other does not; its first box"
        return detail, show(old["boxes"][0]), show(new["boxes"][0]), _FLIPPING
    means = [
        show([round(fmean(flatten(channel)), 4) for channel in one]) for one in (before, after)
    ]
    if "boxes" in old and not _same_boxes(old, new):
        return (
            "the augmentation; the boxes",
            show(old["boxes"][:2]),
            show(new.get("boxes", [])[:2]),
            (),
        )
    if old["img_shape"] != new["img_shape"] and "boxes" not in old:
        return "the resized image", _size(old["img_shape"]), _size(new["img_shape"]), _RESIZING
    if close(_corner(before), _corner(after), 0, floor):
        return "the padding; the channel means", means[0], means[1], ("pad_val(ue)?", *_PADDING)
    straight = min(map(_likeness, before, after))
    if len(before) == 3 and min(map(_likeness, before, after[::-1])) > straight:
        return "the channels are swapped; their means", means[0], means[1], _CHANNELS
    if straight < 0.5 and "boxes" not in old:
        return "the layout of the image; the channel means", means[0], means[1], _FLIPPING
    return "the pixel values; the channel means", means[0], means[1], _NORMALISING


def _same_boxes(old: Any, new: Any) -> bool:
    return bool(old.get("boxes")) and close(old["boxes"], new.get("boxes"), 1e-4, 1e-2)


def _mirrored(old: Any, new: Any) -> bool:
    """Whether the boxes kept their sizes and changed their places."""
    sizes = ([[box[2] - box[0], box[3] - box[1]] for box in one["boxes"]] for one in (old, new))
    return (
        bool(old["boxes"])
        and close(next(sizes), next(sizes), 0, 1e-2)
        and not _same_boxes(old, new)
    )


def _corner(channels: Any) -> list[float]:
    """The upper left tiles, which hold no padding."""
    return [value for channel in channels for row in channel[:3] for value in row[:3]]


def _likeness(old: Any, new: Any) -> float:
    try:
        return correlation(_corner([old]), _corner([new]))
    except StatisticsError:
        return 0.0


def _size(shape: list[int]) -> str:
    return " x ".join(map(str, shape))
