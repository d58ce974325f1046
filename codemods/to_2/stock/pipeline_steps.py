"""The pipeline that the arguments of a dataset from before 1.0 stood for."""

from typing import Any

from codemods.to_2.stock.signs import StockCodemod
from migrate.api import Config, Context, Safety, Section, clone, rename, typed_dicts

Step = dict[str, Any]

DEFAULTS: dict[str, Any] = {
    "img_scale": None,
    "img_norm_cfg": None,
    "multiscale_mode": "value",
    "resize_keep_ratio": True,
    "size_divisor": None,
    "flip_ratio": 0,
    "with_mask": True,
    "with_crowd": True,
    "with_label": True,
    "with_semantic_seg": False,
    "seg_scale_factor": 1,
    "num_max_proposals": 1000,
    "extra_aug": None,
    "corruption": None,
    "corruption_severity": 1,
}
#: In the order in which they were applied.
EXTRA_AUGMENTATIONS = {
    "photo_metric_distortion": "PhotoMetricDistortion",
    "expand": "Expand",
    "random_crop": "MinIoURandomCrop",
}


class PipelineSteps(StockCodemod):
    """Fills in the pipelines; `DatasetPipelines` runs it."""

    id = "stock-pipelines"

    def rewrite(self, config: Config, context: Context) -> None:
        for split in ("train", "val", "test"):
            for dataset in typed_dicts(config.find(f"data.{split}")):
                if lacks_pipeline(dataset):
                    _convert(dataset, split == "train", config)


def lacks_pipeline(dataset: dict[str, Any]) -> bool:
    return not dataset.get("pipeline") and isinstance(dataset.get("img_norm_cfg"), dict)


def _convert(dataset: dict[str, Any], is_training: bool, config: Config) -> None:
    extra = dataset.get("extra_aug") or {}
    if is_training and extra.keys() - EXTRA_AUGMENTATIONS.keys():
        config.report(
            Safety.MANUAL,
            extra,
            "this `extra_aug` is not one of the three stock augmentations, and is left out",
            "add it to the pipeline before `Resize`, e.g. as an `Albu` step",
        )
    old = {key: dataset.get(key, default) for key, default in DEFAULTS.items()}
    old["with_proposals"] = dataset.get("proposal_file") is not None
    for key in DEFAULTS:
        dataset.pop(key, None)
    if dataset.get("test_mode") is False:
        del dataset["test_mode"]
    rename(dataset, "skip_img_without_anno", "filter_empty_gt")
    dataset["pipeline"] = _training_steps(old) if is_training else _test_steps(old)


def _training_steps(old: dict[str, Any]) -> list[Step]:
    given = old["extra_aug"] or {}
    extra = [
        _step(kind, **given[key])
        for key, kind in EXTRA_AUGMENTATIONS.items()
        if given.get(key) is not None
    ]
    annotations = _step("LoadAnnotations", with_bbox=True)
    keys = ["img", *(["proposals"] if old["with_proposals"] else []), "gt_bboxes"]
    keys += ["gt_labels"] if old["with_label"] else []
    keys += ["gt_bboxes_ignore"] if old["with_crowd"] else []
    if not old["with_label"]:
        annotations["with_label"] = False
    if old["with_mask"]:
        annotations["with_mask"] = True
        keys.append("gt_masks")
    resize = _step("Resize", img_scale=old["img_scale"])
    if isinstance(old["img_scale"], list) and len(old["img_scale"]) > 1:
        resize["multiscale_mode"] = old["multiscale_mode"]
    resize["keep_ratio"] = old["resize_keep_ratio"]
    steps = [*_loading(old, as_float=bool(extra)), annotations, *extra, resize]
    steps += [_step("RandomFlip", flip_ratio=_probability(old["flip_ratio"])), *_normalising(old)]
    if old["with_semantic_seg"]:
        annotations["with_seg"] = True
        keys.append("gt_semantic_seg")
        steps.append(_step("SegRescale", scale_factor=old["seg_scale_factor"]))
    return [*steps, _step("DefaultFormatBundle"), _step("Collect", keys=keys)]


def _test_steps(old: dict[str, Any]) -> list[Step]:
    steps = [_step("Resize", keep_ratio=old["resize_keep_ratio"]), _step("RandomFlip")]
    steps += [*_normalising(old), _step("ImageToTensor", keys=["img"])]
    steps.append(_step("Collect", keys=["img", "proposals"] if old["with_proposals"] else ["img"]))
    views = _step("MultiScaleFlipAug", img_scale=old["img_scale"], flip=old["flip_ratio"] > 0)
    views["transforms"] = steps
    return [*_loading(old, as_float=False), views]


def _loading(old: dict[str, Any], as_float: bool) -> list[Step]:
    steps = [_step("LoadImageFromFile", **({"to_float32": True} if as_float else {}))]
    if old["corruption"] is not None:
        severity = old["corruption_severity"]
        steps.append(_step("Corrupt", corruption=old["corruption"], severity=severity))
    if old["with_proposals"]:
        steps.append(_step("LoadProposals", num_max_proposals=old["num_max_proposals"]))
    return steps


def _normalising(old: dict[str, Any]) -> list[Step]:
    normalize = _step("Normalize")
    normalize.update(clone(old["img_norm_cfg"]))
    normalize.setdefault("mean", (0, 0, 0))
    normalize.setdefault("std", (1, 1, 1))
    divisor = old["size_divisor"]
    return [normalize, _step("Pad", size_divisor=divisor)] if divisor else [normalize]


def _probability(ratio: float) -> float:
    """RandomFlip refuses an integer."""
    return ratio if isinstance(ratio, float) else float(ratio)


def _step(kind: str, **arguments: Any) -> Step:
    return Section(type=kind, **arguments)
