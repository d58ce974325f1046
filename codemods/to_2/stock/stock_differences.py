"""What stock classes cannot keep of 1.x."""

import re
from typing import Any

from codemods.to_2.stock.catalogue import ANCHOR_FREE_HEADS, DENSE_HEADS, stock_arguments
from codemods.to_2.stock.signs import (
    StockCodemod,
    is_written_for_1x,
    kind_of,
    model_of,
    stages,
)
from migrate.api import Config, Context, Example, Safety, typed_dicts

#: For each dataset: its own count of classes, and how its own annotation files are named.
DATASETS = {
    "CocoDataset": (80, r"(instances|image_info)_[\w-]*20\d\d"),
    "CityscapesDataset": (8, ""),
    "VOCDataset": (20, ""),
}
TRAINING = "training sees boxes one pixel larger, so losses differ a little"
EXACTLY = "evaluate once; for exactly 1.x's numbers, migrate the config inside its mmdet 1.x tree"


class Differences(StockCodemod):
    """Report what a 1.x config computes differently on stock classes.

    The box arithmetic is kept to half a pixel. Datasets no longer take their classes from the
    annotation file, and checkpoints that the config names must be converted.
    """

    id = "stock-differences"
    safety = Safety.REVIEW
    examples = (
        Example(
            path="configs/tables.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    bbox_head=dict(type='RetinaHead', num_classes=3, anchor_strides=[8, 16]))
                data = dict(train=dict(type='CocoDataset', ann_file='tables.json'))
                load_from = 'tables.pth'
            """,
            findings=(Safety.REVIEW, Safety.REVIEW, Safety.REVIEW),
        ),
        Example(
            path="configs/for_2x.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    bbox_head=dict(type='RetinaHead', anchor_generator=dict(strides=[8, 16])))
                load_from = 'tables.pth'
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        heads = [*stages(model.get("bbox_head")), *stages(model.get("rpn_head"))]
        is_stock = heads and all(kind_of(head) in stock_arguments() for head in heads)
        if not is_stock or not is_written_for_1x(config, context):
            return
        config.report(Safety.REVIEW, "model.type", _geometry(model), EXACTLY)
        _check_classes(config, heads[0])
        for key in ("load_from", "resume_from"):
            if config.get(key):
                resuming = ", and give it as `load_from`: its optimizer state no longer fits"
                config.report(
                    Safety.REVIEW,
                    key,
                    f"`{key}` names a 1.x checkpoint, which stock classes misread without an error",
                    "convert it with `migrate checkpoint`" + (resuming * (key == "resume_from")),
                )


def _geometry(model: dict[str, Any]) -> str:
    head = kind_of(model.get("bbox_head"))
    if head in ANCHOR_FREE_HEADS:
        effects = ["boxes are those of 1.x, but evaluation no longer adds a pixel to their size"]
    else:
        effects = ["boxes come out half a pixel larger on each side than in 1.x"]
    if head in DENSE_HEADS:
        effects.append("`nms_pre` now counts scores, not positions")
    elif model.get("bbox_head"):
        effects.append("RoIs are sampled half a pixel away, which moves scores a little")
    if model.get("mask_head"):
        effects.append("masks are pasted without rounding")
    return "; ".join([*effects, TRAINING])


def _check_classes(config: Config, head: dict[str, Any]) -> None:
    for dataset in typed_dicts(config.get("data")):
        if dataset["type"] not in DATASETS or "classes" in dataset:
            continue
        count, own_files = DATASETS[dataset["type"]]
        has_other_count = head.get("num_classes", count + 1) != count + 1
        if has_other_count or not re.search(own_files, str(dataset.get("ann_file"))):
            config.report(
                Safety.REVIEW,
                dataset,
                f"`{dataset['type']}` now drops every category that is not among its own {count} "
                "names, and this data seems to have others",
                "name your classes, in the order of the annotation file, on each split's dataset: "
                "`classes=(...)` on mmdet 2, `metainfo=dict(classes=(...))` on mmdet 3",
            )
            return
