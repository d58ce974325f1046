from itertools import chain
from typing import Any

from codemods.to_3.config_helpers import (
    ON_STOCK_MMDET,
    as_list,
    imply,
    insert_after,
    is_unused_dataset_base,
    native_model,
)
from codemods.to_3.data import test_time
from codemods.to_3.data.preprocessor import FORMATTING, Division, Route, flatten
from codemods.to_3.data.splits import hook_datasets, innermost, old_splits, routes
from codemods.to_3.data.transforms import Step, convert_step
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, clone, commented

_PACKED_BY_3X = (
    *("img", "proposals", "gt_bboxes", "gt_bboxes_ignore", "gt_labels", "gt_masks"),
    *("gt_semantic_seg", "filename", "ori_filename", "pad_shape", "img_norm_cfg"),
    *("batch_input_shape", *test_time.META_KEYS),
)
#: The argument with which each stock head scales segmentation maps, and its default.
_MAP_SCALES = {
    "FusedSemanticHead": ("seg_scale_factor", 1 / 8),
    "SCNetSemanticHead": ("seg_scale_factor", 1 / 8),
    "PanopticFPNHead": ("seg_rescale_factor", 1 / 4),
}


class Pipelines(ConfigCodemod):
    """Respell data pipelines, and move normalising and padding to `data_preprocessor`.

    Defaults that changed are written out, and sizes that went from (height, width) to (width,
    height) are swapped. One preprocessor serves every split, so a `Normalize` or `Pad` moves only
    if the network then gets the same pixels; otherwise it stays in the pipeline.
    """

    id = "pipelines"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/data.py",
            before="""
                img_norm_cfg = dict(mean=[120, 100, 80], std=[40, 20, 10])
                crop_size = (300, 400)
                train_pipeline = [
                    dict(type='LoadImageFromFile'),
                    dict(type='Resize', img_scale=(1333, 800)),
                    dict(type='RandomCrop', crop_size=crop_size),  # small parts
                    dict(type='Normalize', **img_norm_cfg),
                    dict(type='Pad', size_divisor=32),
                    dict(type='DefaultFormatBundle'),
                    dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels']),
                ]
                data = dict(train=dict(pipeline=train_pipeline))
                model = dict(type='RetinaNet')
            """,
            after="""
                crop_size = (300, 400)
                train_pipeline = [
                    dict(type='LoadImageFromFile'),
                    dict(type='Resize', scale=(1333, 800), keep_ratio=True),
                    dict(type='RandomCrop', crop_size=crop_size[::-1]),  # small parts
                    dict(type='PackDetInputs'),
                ]
                data = dict(train=dict(pipeline=train_pipeline))
                model = dict(
                    type='RetinaNet',
                    data_preprocessor=dict(
                        type='DetDataPreprocessor',
                        mean=[120, 100, 80],
                        std=[40, 20, 10],
                        bgr_to_rgb=True,
                        pad_size_divisor=32))
            """,
        ),
        Example(
            path="configs/new.py",
            before="train_pipeline = [dict(type='Pad', size=(3, 4)), dict(type='PackDetInputs')]\n",
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        _adopt_preprocessor(config)
        rescales_maps = _rescales_maps(config.whole, context)
        datasets = [(one, split == "train") for split, one in old_splits(config).items()]
        datasets += [(hook[key], trains) for hook, key, trains in hook_datasets(config)]
        used = [
            (Route(flatten([*chain(*lists)]), trains, rescales_maps), lists)
            for dataset, trains in datasets
            for lists in routes(dataset)
            if any(map(_is_old, lists))
        ]
        named = [
            (Route(flatten(steps), _trains(steps, used), rescales_maps), [steps])
            for steps in config.values()
            if isinstance(steps, list) and _is_old(steps)
        ]
        if not used and not named:
            return
        division = Division([route for route, _ in used or named])
        moved = {id(step) for route, _ in used + named for step in division.moved_steps(route)}
        if used:
            _add_preprocessor(config, division, context)
        converted: set[int] = set()
        for position, (route, lists) in enumerate(used + named):
            for steps in lists:
                if id(steps) not in converted:
                    converted.add(id(steps))
                    _convert(config, steps, route, moved, in_use=position < len(used))


def _adopt_preprocessor(config: Config) -> None:
    """A dataset base that was migrated on its own could not put it into a model."""
    wanted = {"data", "model", "data_preprocessor"} <= config.keys()
    if wanted and not config.is_variable("data_preprocessor"):
        config.put("model.data_preprocessor", clone(config["data_preprocessor"]))


def _is_old(steps: Any) -> bool:
    return isinstance(steps, list | tuple) and any(
        isinstance(step, dict)
        and (
            step.get("type") in ("Collect", "DefaultFormatBundle")
            or (step.get("type") == "MultiScaleFlipAug" and _is_old(step.get("transforms")))
        )
        for step in steps
    )


def _trains(steps: list[Any], used: list[tuple[Route, list[list[Any]]]]) -> bool:
    roles = [route.trains for route, lists in used if steps in lists]
    return roles[0] if roles else all(s.get("type") != "MultiScaleFlipAug" for s in steps)


def _semantic_head(config: Config) -> dict[str, Any]:
    return config.find("model.semantic_head") or config.find("model.roi_head.semantic_head") or {}


def _map_scale(kind: Any, context: Context) -> tuple[str, float] | None:
    """That of a stock head, or of the one that the project's own extends."""
    own = context.classes.named(kind) if isinstance(kind, str) and kind not in _MAP_SCALES else ()
    parents = (name for name in _MAP_SCALES for one in own if context.classes.inherits(one, name))
    return _MAP_SCALES.get(next(parents, str(kind)))


def _rescales_maps(config: Config, context: Context) -> bool:
    if "model" in config and not native_model(config):
        return False
    return bool(_map_scale(_semantic_head(config).get("type", "FusedSemanticHead"), context))


def _add_preprocessor(config: Config, division: Division, context: Context) -> None:
    settings, earlier = division.preprocessor(), config.find("model.data_preprocessor") or {}
    if config.has("train_dataloader.dataset"):  # an old child of a migrated base
        _check_against_base(config, settings, earlier)
        if not any(route.trains for route in division.routes):
            settings.update({k: v for k, v in earlier.items() if k in ("pad_mask", "pad_seg")})
    resizing = [one for one in as_list(earlier.get("batch_augments")) if "Pad" not in one["type"]]
    if resizing:
        settings["batch_augments"] = [*settings.get("batch_augments", []), *resizing]
    if is_unused_dataset_base(config):
        comment = "The runner gives this to a model that has no data_preprocessor of its own."
        config.put("data_preprocessor", settings, like=config.key("data"), comment=comment)
        return
    if not config.get("model"):
        config.put("model", {}, like=None)
    insert_after(config["model"], "type", "data_preprocessor", settings)

    head = _semantic_head(config)
    training = [route for route in division.routes if route.trains and route.rescales_maps]
    if training and (scale := _map_scale(head.get("type"), context)):
        steps = [step for step in training[0].steps if step.get("type") == "SegRescale"]
        factor = steps[0].get("scale_factor", 1) if steps else 1
        name, default = scale
        imply(head, **{name: default})
        if factor != default:
            head[name] = factor


def _check_against_base(config: Config, settings: dict[str, Any], earlier: dict[str, Any]) -> None:
    overridden = all(any(routes(dataset)) for dataset in old_splits(config).values())
    names = ("mean", "std", "bgr_to_rgb", "pad_size_divisor")
    differs = any((settings.get(name) or None) != (earlier.get(name) or None) for name in names)
    if differs and not (overridden and len(old_splits(config)) == 3):
        config.report(
            Safety.REVIEW,
            "data",
            "this pipeline normalises or pads otherwise than the inherited ones, "
            "and `data_preprocessor` now does it for every split",
            "check `model.data_preprocessor`",
        )


def _convert(config: Config, steps: list[Any], route: Route, moved: set[int], in_use: bool) -> None:
    wrapper = None
    flat: list[Any] = []
    for step in steps:
        if isinstance(step, dict) and step.get("type") == "MultiScaleFlipAug":
            wrapper = step
            flat += test_time.unwrap(step)
        else:
            flat.append(step)
    reported = len(config.remarks)
    result = []
    for step in flat:
        if not isinstance(step, dict):
            result.append(step)
        elif step.get("type") == "Collect":
            if not any(str(one.get("type")).endswith("Annotations") for one in route.steps):
                result += [] if route.trains else [dict(type="LoadAnnotations", with_bbox=True)]
            result.append(_pack(config, step))
        elif id(step) not in moved and step.get("type") not in FORMATTING:
            convert_step(step, config)
            # YOLOX never looks at `img_shape`.
            hides = step.get("type") == "Pad" and config.whole.find("model.type") != "YOLOX"
            result.append(_keeping_img_shape(step, route) if hides else step)
    if any(step.get("type") == "LoadProposals" for step in route.steps):
        result = _broadcast_to_proposals(result)
    steps[:] = result
    if wrapper and test_time.augments(wrapper) and in_use:
        test_time.add_test_time_augmentation(config, wrapper, result)
    if not in_use:
        del config.remarks[reported:]


def _keeping_img_shape(pad: Step, route: Route) -> Step:
    """3.x's `Pad` overwrites `img_shape`, by which boxes are clipped and padding is masked."""
    fields = ["img"]
    fields += ["gt_masks"] if route.loads("with_mask") else []
    fields += ["gt_seg_map"] if route.loads("with_seg") else []
    return {
        commented(
            "type", "pads these alone, so that img_shape stays the unpadded size"
        ): "KeyMapper",
        "mapping": {name: name for name in fields},
        "auto_remap": True,
        "transforms": [pad],
    }


def _pack(config: Config, step: Step) -> Step:
    keys = [*as_list(step.pop("keys", None)), *as_list(step.pop("meta_keys", None))]
    extra = [key for key in keys if key not in _PACKED_BY_3X]
    datasets = [leaf for one in old_splits(config).values() for leaf in innermost(one)]
    if "gt_bboxes" not in keys and any("OpenImages" in leaf.get("type", "") for leaf in datasets):
        extra += ["instances", "image_level_labels"]  # its metric reads them
    step["type"] = "PackDetInputs"
    if extra:
        step["meta_keys"] = (*test_time.META_KEYS, *dict.fromkeys(extra))
    return step


def _broadcast_to_proposals(steps: list[Step]) -> list[Step]:
    """3.x transforms move proposals along with the boxes only inside this wrapper."""
    result: list[Step] = []
    for step in steps:
        if step["type"].startswith(("Load", "Pack", "Normalize", "Pad", "KeyMapper")):
            result.append(step)
        elif result and result[-1]["type"] == "ProposalBroadcaster":
            result[-1]["transforms"].append(step)
        else:
            result.append(dict(type="ProposalBroadcaster", transforms=[step]))
    return result
