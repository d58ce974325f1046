"""Which configs a script works with."""

import ast
import posixpath
import re
from typing import Any

from codemods.to_3.scripts.variables import definition
from migrate.api import (
    Config,
    Context,
    PythonFile,
    Safety,
    keyword,
    last_name,
    resolved_configs,
    typed_dicts,
)


def configs_for(file: PythonFile, context: Context, node: ast.expr) -> list[Config]:
    """The configs that a script's config or model may come from; one of each kind."""
    configs, written = context.once(resolved_configs), loaded_path(file, node)
    if written:
        path = in_project(file, context, str(written.value))
        return [configs[path] if path in configs else typical_config()]
    whole = (
        one for one in configs.values() if not one.is_fragment and {"data", "model"} <= one.keys()
    )
    return list({_kind(one): one for one in whole}.values()) or [typical_config()]


def _kind(config: Config) -> str:
    parts = [config.get(key) for key in ("data", "runner", "log_config")]
    schedule = [config.find(f"lr_config.{key}") for key in ("policy", "warmup")]
    masks = any("mask" in key for part in typed_dicts(config.get("model")) for key in part)
    types = [part["type"] for part in typed_dicts(parts)]
    return repr((types, schedule, masks, config.has("model.roi_head")))


def report_outside_configs(file: PythonFile, context: Context) -> None:
    for call in file.calls_named("fromfile", "init_detector"):
        written = loaded_path(file, call)
        name = str(written.value) if written else ""
        if (
            written
            and re.search(r"(^|/)configs/.+/.+\.py$", name)
            and not in_project(file, context, name)
        ):
            message = f"{name} is not in the project; mmdet 3's has another name and other keys"
            fix = "copy this config and its bases here from mmdet 2.x, undo, and migrate again"
            context.report(Safety.MANUAL, file.path, written, message, fix)


def loaded_path(file: PythonFile, node: ast.expr | None, depth: int = 8) -> ast.Constant | None:
    """The written-out path of the config behind a config, a model or a variable, if it has one."""
    match node:
        case ast.Constant(str()):
            return node
        case ast.Name() | ast.Attribute() if depth and (found := definition(file, node)):
            return loaded_path(file, found.value, depth - 1)
        case ast.Attribute(owner, "cfg" | "model") if depth:
            return loaded_path(file, owner, depth - 1)
        case ast.Call(function) if depth:
            loaders = ("fromfile", "init_detector", "build_detector", "compat_cfg", "deepcopy")
            given = keyword(node, "filename", 0) or keyword(node, "config")
            return loaded_path(file, given, depth - 1) if last_name(function) in loaders else None
    return None


def in_project(file: PythonFile, context: Context, name: str) -> str | None:
    """The file that a script means by a path: it may be started in any folder above it."""
    parts = posixpath.dirname(file.path).split("/")
    folders = ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
    paths = (posixpath.normpath(posixpath.join(folder, name)) for folder in folders)
    return next(filter(context.exists, paths), None)


def typical_config() -> Config:
    """One in the layout of mmdet 2.x's own, for a script whose config is not in the project."""
    normalise = dict(type="Normalize", mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375])
    shared = [dict(normalise, to_rgb=True), dict(type="Pad", size_divisor=32)]
    train_pipeline = [
        dict(type="LoadImageFromFile"),
        dict(type="LoadAnnotations", with_bbox=True),
        dict(type="Resize", img_scale=(1333, 800), keep_ratio=True),
        dict(type="RandomFlip", flip_ratio=0.5),
        *shared,
        dict(type="DefaultFormatBundle"),
        dict(type="Collect", keys=["img", "gt_bboxes", "gt_labels"]),
    ]
    test_steps = [
        dict(type="Resize", keep_ratio=True),
        dict(type="RandomFlip"),
        *shared,
        dict(type="ImageToTensor", keys=["img"]),
        dict(type="Collect", keys=["img"]),
    ]
    test_pipeline = [
        dict(type="LoadImageFromFile"),
        dict(type="MultiScaleFlipAug", img_scale=(1333, 800), flip=False, transforms=test_steps),
    ]

    def split(pipeline: list[Any]) -> dict[str, Any]:
        return dict(type="CocoDataset", ann_file="?.json", img_prefix="?/", pipeline=pipeline)

    splits = dict(train=split(train_pipeline), val=split(test_pipeline), test=split(test_pipeline))
    settings = dict(
        model=dict(type="FasterRCNN", backbone=dict(type="ResNet")),
        train_pipeline=train_pipeline,
        test_pipeline=test_pipeline,
        data=dict(samples_per_gpu=2, workers_per_gpu=2, **splits),
        evaluation=dict(interval=1, metric="bbox"),
        optimizer=dict(type="SGD", lr=0.02, momentum=0.9, weight_decay=0.0001),
        optimizer_config=dict(grad_clip=None),
        lr_config=dict(
            policy="step", warmup="linear", warmup_iters=500, warmup_ratio=0.001, step=[8, 11]
        ),
        runner=dict(type="EpochBasedRunner", max_epochs=12),
        checkpoint_config=dict(interval=1),
        log_config=dict(interval=50, hooks=[dict(type="TextLoggerHook")]),
        workflow=[("train", 1)],
    )
    return Config("", settings)
