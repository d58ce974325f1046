"""`MultiScaleFlipAug`, as plain steps and, if it really augments, as `tta_pipeline`."""

from typing import Any

from codemods.to_3.config_helpers import as_list, drop, insert_after, picked
from codemods.to_3.data.transforms import as_scale
from migrate.api import Config, Safety, clone

Step = dict[str, Any]
META_KEYS = (
    "img_id",
    "img_path",
    "ori_shape",
    "img_shape",
    "scale_factor",
    "flip",
    "flip_direction",
)


def scales_of(wrapper: Step) -> list[tuple[str, Any]]:
    name = "scale_factor" if wrapper.get("img_scale") is None else "img_scale"
    given = wrapper.get(name, 1.0)
    several = isinstance(given, list) and (name == "scale_factor" or not isinstance(given[0], int))
    return [(name, as_scale(scale)) for scale in (given if several else [given])]


def unwrap(wrapper: Step) -> list[Step]:
    """The steps of the first scale, unflipped."""
    steps = [step for step in wrapper.get("transforms", []) if step.get("type") != "RandomFlip"]
    for step in steps:
        if step.get("type") == "Resize":
            drop(step, "img_scale", "ratio_range")  # the wrapper's scale overruled them
            insert_after(step, "type", *scales_of(wrapper)[0])
    return steps


def augments(wrapper: Step) -> bool:
    return bool(wrapper.get("flip")) or len(scales_of(wrapper)) > 1


def add_test_time_augmentation(config: Config, wrapper: Step, steps: list[Step]) -> None:
    """`steps` is the converted pipeline without augmentation."""
    kinds = [step.get("type") for step in steps]
    first = kinds.index("Resize") if "Resize" in kinds else 1
    # Boxes are flipped back over the image's own width, so the padding must stay on the right.
    later = ("Pad", "KeyMapper", "LoadAnnotations", "PackDetInputs")
    flip_at = next((i for i, kind in enumerate(kinds) if i >= first and kind in later), None)
    choices: list[list[Step]] = []
    for index, step in enumerate(clone(steps[first:]), first):
        if index == flip_at and wrapper.get("flip"):
            directions = as_list(wrapper.get("flip_direction", "horizontal"))
            flips = [dict(type="RandomFlip", prob=1.0, direction=one) for one in directions]
            choices.append([dict(type="RandomFlip", prob=0.0), *flips])
        if step.get("type") == "Resize" and not choices:
            sizes = [{name.removeprefix("img_"): scale} for name, scale in scales_of(wrapper)]
            choices.append([{**step, **size} for size in sizes])
        else:
            choices.append([step])
    settings = config.whole.find("model.test_cfg.rcnn") or config.whole.find("model.test_cfg") or {}
    merging = {"nms": dict(type="nms", iou_threshold=0.5), "max_per_img": 100}
    merging |= clone(picked(settings, "nms", "max_per_img"))
    like = config.key("data")
    config.put("tta_model", dict(type="DetTTAModel", tta_cfg=merging), like=like)
    pipeline = [*clone(steps[:first]), dict(type="TestTimeAug", transforms=choices)]
    config.put("tta_pipeline", pipeline, like=like)
    config.report(
        Safety.REVIEW,
        wrapper,
        "test-time augmentation no longer runs by default: validation and testing use the first "
        "scale, unflipped. 3.x merges finished boxes, and cannot merge masks",
        "pass `--tta` to the test script, which uses `tta_pipeline` and `tta_model`",
    )
