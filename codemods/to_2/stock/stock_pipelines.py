"""Datasets from before 1.0, whose own arguments described the augmentation."""

import ast

from codemods.to_2.stock.pipeline_steps import PipelineSteps, lacks_pipeline
from codemods.to_2.stock.signs import StockCodemod
from migrate.api import (
    Codemod,
    Context,
    Example,
    PythonFile,
    resolved_configs,
    run_codemods,
    typed_dicts,
)

VARIABLES = {"train": "train_pipeline", "val": "test_pipeline", "test": "test_pipeline"}


class DatasetPipelines(Codemod):
    """Write the pipeline that a dataset's `img_scale`, `flip_ratio` and other arguments stood for.

    Validation and test sets get a test pipeline, with several scales or a flip if they had them.
    """

    id = "stock-pipelines"
    version = StockCodemod.version
    shapes = StockCodemod.shapes
    examples = (
        Example(
            path="configs/coco.py",
            before="""
                img_norm_cfg = dict(mean=[103, 116, 123], std=[1, 1, 1], to_rgb=False)
                data = dict(
                    train=dict(
                        type='CocoDataset',
                        ann_file='train.json',
                        img_scale=(1333, 800),
                        img_norm_cfg=img_norm_cfg,
                        size_divisor=32,
                        flip_ratio=0.5,
                        with_mask=False,
                        with_crowd=False))
            """,
            after="""
                train_pipeline = [
                    dict(type='LoadImageFromFile'),
                    dict(type='LoadAnnotations', with_bbox=True),
                    dict(type='Resize', img_scale=(1333, 800), keep_ratio=True),
                    dict(type='RandomFlip', flip_ratio=0.5),
                    dict(type='Normalize', mean=[103, 116, 123], std=[1, 1, 1], to_rgb=False),
                    dict(type='Pad', size_divisor=32),
                    dict(type='DefaultFormatBundle'),
                    dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels'])
                ]
                data = dict(
                    train=dict(
                        type='CocoDataset',
                        ann_file='train.json',
                        pipeline=train_pipeline))
            """,
        ),
        Example(
            path="configs/with_pipeline.py",
            before="""
                data = dict(train=dict(type='CocoDataset', ann_file='train.json', pipeline=[]))
            """,
        ),
    )

    def run(self, context: Context) -> None:
        old = [
            path
            for path, config in resolved_configs(context).items()
            if context.selected(path) and any(map(lacks_pipeline, typed_dicts(config.get("data"))))
        ]
        for path in old:
            context.edit(path, _declare_variables)
        if old:
            run_codemods([PipelineSteps()], context)


def _declare_variables(file: PythonFile) -> None:
    """Give the datasets empty pipelines by the usual names; a variable then follows its uses."""
    if file.mentions("pipeline", "_base_", *VARIABLES.values()):
        return
    for statement in file.tree.body:
        match statement:
            case ast.Assign([ast.Name("data")], ast.Call(keywords=splits)):
                names: dict[str, None] = {}
                for split in splits:
                    for argument in file.nodes(ast.keyword, within=split):
                        if split.arg in VARIABLES and argument.arg == "img_norm_cfg":
                            names[VARIABLES[split.arg]] = None
                            _put_before(file, argument, f"pipeline={VARIABLES[split.arg]}")
                if names:
                    start = file.span(statement)[0]
                    file.splice(start, start, "".join(f"{name} = []\n" for name in names))


def _put_before(file: PythonFile, argument: ast.keyword, code: str) -> None:
    start = file.span(argument)[0]
    before = file.text[file.line_start(argument.lineno) : start]
    file.splice(start, start, f"{code}, " if before.strip() else f"{code},\n{before}")
