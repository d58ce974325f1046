"""Pipelines and datasets that a script writes out itself, outside any config."""

import ast
from typing import Any

from codemods.mmdet.moved_keys import DATASET_KEYS
from codemods.to_3.scripts.script_configs import typical_config
from codemods.to_3.scripts.script_values import Unknown, Values, entries, literal_named
from migrate.api import Config, Context, PythonFile, Safety, clone, keyword, preview, typed_dicts

_OLD_STEPS = ("Collect", "DefaultFormatBundle", "MultiScaleFlipAug")
_OLD_ARGUMENTS = ("img_scale", "flip_ratio", *DATASET_KEYS)


def convert_written_data(file: PythonFile, context: Context) -> None:
    for call in file.nodes(ast.Call):
        module, _, name = (file.qualified(call.func) or "").rpartition(".")
        given = keyword(call, "transforms" if name == "Compose" else "cfg", 0)
        if not module.startswith("mmdet.datasets") or file.enclosing(call, ast.ClassDef):
            continue
        if name.endswith("Dataset") and any(one.arg in DATASET_KEYS for one in call.keywords):
            _report(file, context, call)
        elif given and name in ("Compose", "build_dataset"):
            written = literal_named(file, given) or given
            if _is_old(written, *_OLD_ARGUMENTS):
                _convert(file, context, written, is_pipeline=name == "Compose")


def _is_old(written: ast.expr, *arguments: str) -> bool:
    parts = (entries(one) or [] for one in ast.walk(written) if isinstance(one, ast.expr))
    return any(
        key in arguments or (key == "type" and getattr(value, "value", None) in _OLD_STEPS)
        for part in parts
        for key, value in part
    )


def _convert(file: PythonFile, context: Context, written: ast.expr, is_pipeline: bool) -> None:
    try:
        codes = {_converted(file, context, written, is_pipeline, trial) for trial in (0, 1)}
    except (Unknown, LookupError, TypeError):
        codes = set()
    # Without `Collect`, the config codemods take steps for 3.x's and leave them.
    new = ast.parse(min(codes, default="0"), mode="eval").body
    if len(codes) != 1 or _is_old(new, "img_scale", "flip_ratio"):
        _report(file, context, written)
        return
    file.replace(written, codes.pop())
    if file.mentions("Normalize", within=written):
        message = "these steps no longer normalise or pad; the model's `data_preprocessor` does"
        fix = "check that it has the same mean, std and divisor"
        context.report(Safety.REVIEW, file.path, written, message, fix)


def _converted(
    file: PythonFile, context: Context, written: ast.expr, is_pipeline: bool, trial: int
) -> str:
    values, usual = Values(file, trial, {}), typical_config()["data"]
    like: Any = dict(
        usual["train"], pipeline=usual["train"]["pipeline"] + usual["test"]["pipeline"]
    )
    value = clone(values.of(written, like["pipeline"] if is_pipeline else like))
    dataset = dict(type="CocoDataset", pipeline=value) if is_pipeline else value
    is_test = dataset.get("test_mode") or any(
        step["type"] == "MultiScaleFlipAug" for step in typed_dicts(dataset)
    )
    split = "test" if is_test else "train"
    new = preview(Config("", dict(data={split: dataset})), context)[f"{split}_dataloader"][
        "dataset"
    ]
    room = file.style.width - written.col_offset - 1
    return values.code(new["pipeline"] if is_pipeline else new, file.indent(written), room)


def _report(file: PythonFile, context: Context, node: ast.expr) -> None:
    message = "this dataset or pipeline has 2.x's arguments, and could not be converted here"
    fix = "move it into a config and migrate that, or write it with mmdet 3's keys and steps"
    context.report(Safety.MANUAL, file.path, node, message, fix)
