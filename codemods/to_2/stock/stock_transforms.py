"""The few pipeline steps that 2.x reads differently."""

from typing import Any

from codemods.to_2.stock.signs import StockCodemod, kind_of
from migrate.api import Config, Context, Example, Section, typed_dicts


class Transforms(StockCodemod):
    """Update the pipeline steps of 1.x that were renamed, or that became stricter.

    Segmentation maps are now resized, flipped and padded along with the image. Test-time
    proposals must be made tensors, and a flip's probability must be a float.
    """

    id = "stock-transforms"
    examples = (
        Example(
            path="configs/htc.py",
            before="""
                train_pipeline = [
                    dict(type='LoadAnnotations', with_seg=True, skip_img_without_anno=True),
                    dict(type='RandomFlip', flip_ratio=0),
                    dict(type='SegResizeFlipPadRescale', scale_factor=1 / 8),
                ]
                data = dict(train=dict(type='CocoDataset', pipeline=train_pipeline))
            """,
            after="""
                train_pipeline = [
                    dict(type='LoadAnnotations', with_seg=True),
                    dict(type='RandomFlip', flip_ratio=0.0),
                    dict(type='SegRescale', scale_factor=1 / 8),
                ]
                data = dict(train=dict(type='CocoDataset', pipeline=train_pipeline))
            """,
        ),
        Example(
            path="configs/coco.py",
            before="""
                data = dict(
                    train=dict(
                        type='CocoDataset', pipeline=[dict(type='RandomFlip', flip_ratio=0.5)]))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for dataset in typed_dicts(config.get("data")):
            for step in typed_dicts(dataset.get("pipeline")):
                if step["type"] == "SegResizeFlipPadRescale":
                    step["type"] = "SegRescale"
                elif step["type"] == "LoadAnnotations":
                    if step.pop("skip_img_without_anno", True) is False:
                        dataset["filter_empty_gt"] = False
                elif step["type"] == "RandomFlip" and isinstance(step.get("flip_ratio"), int):
                    step["flip_ratio"] = float(step["flip_ratio"])
                elif step["type"] == "MultiScaleFlipAug":
                    _wrap_proposals(step.get("transforms", []))


def _wrap_proposals(steps: list[dict[str, Any]]) -> None:
    kinds = set(map(kind_of, steps))
    if kinds & {"ToTensor", "DefaultFormatBundle"} or not isinstance(steps, list) or not steps:
        return
    if kind_of(steps[-1]) == "Collect" and "proposals" in steps[-1].get("keys", ()):
        steps[-1:-1] = [
            Section(type="ToTensor", keys=["proposals"]),
            Section(type="ToDataContainer", fields=[{"key": "proposals", "stack": False}]),
        ]
