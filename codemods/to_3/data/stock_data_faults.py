import re
from typing import Any

from codemods.shared.custom_imports import add_optional_import
from codemods.shared.support import is_support
from codemods.to_3.config_helpers import ON_STOCK_MMDET
from codemods.to_3.data.splits import innermost, stock_ancestor, wrapped
from migrate.api import Config, ConfigCodemod, Context, Example, typed_dicts

_LOSES_BOXES = re.compile("Crop|Shift|Rotate|Affine|Perspective|Distortion|Elastic|Dropout")


class StockDataFaults(ConfigCodemod):
    """Mend the stock data classes that fail, or count otherwise, on data that 2.x took.

    These are `Albu` when it removes every box, `LoadAnnotations` on a crowd region without a
    mask, and `ClassBalancedDataset` over some of a file's classes or over several datasets. Each
    gets a small subclass under its own name, in a support module.
    """

    id = "stock-data-faults"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/masks.py",
            before="""
                steps = [dict(type='LoadAnnotations', with_mask=True)]
                data = dict(train=dict(type='CocoDataset', classes=['nut'], pipeline=steps))
            """,
            after="""
                steps = [dict(type='LoadAnnotations', with_mask=True)]
                data = dict(train=dict(type='CocoDataset', classes=['nut'], pipeline=steps))
                custom_imports = dict(
                    imports=['mmdet_compat.crowd_masks'], allow_failed_imports=True)
            """,
            advises=True,
        ),
        Example(
            path="configs/coco.py",
            before="""
                steps = [dict(type='LoadAnnotations', with_mask=True)]
                data = dict(train=dict(type='CocoDataset', pipeline=steps))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        training = config.find("data.train")
        for part in typed_dicts(training):
            module = _mending_module(part, training, context)
            namesakes = context.scan.classes.named(part["type"]) if module else ()
            if module and all(is_support(context, one.file.path) for one in namesakes):
                add_optional_import(config, context, module)


def _mending_module(part: dict[str, Any], training: Any, context: Context) -> str | None:
    match part["type"]:
        case "Albu" if _can_end_up_empty(part, training):
            return "albu"
        case "LoadAnnotations" if part.get("with_mask") and _has_own_classes(training, context):
            return "crowd_masks"
        case "ClassBalancedDataset":
            inner = part.get("dataset")
            is_several = bool(wrapped(inner)) or any(
                isinstance(one.get("ann_file"), list | tuple) for one in innermost(inner)
            )
            return "balancing" if is_several or _has_own_classes(inner, context) else None
    return None


def _has_own_classes(dataset: Any, context: Context) -> bool:
    """The public datasets have masks for their crowds, and are used with all their classes."""
    kinds = ((one, one.get("type", "CocoDataset")) for one in innermost(dataset))
    return any(
        stock_ancestor(kind, context) == "CocoDataset"
        and (one.get("classes") or kind != "CocoDataset")
        for one, kind in kinds
    )


def _can_end_up_empty(albu: dict[str, Any], training: Any) -> bool:
    has_masks = any(step.get("with_mask") for step in typed_dicts(training))
    return (
        "filter_lost_elements" in (albu.get("bbox_params") or {})
        and (has_masks or not albu.get("skip_img_without_anno"))
        and any(_LOSES_BOXES.search(one["type"]) for one in typed_dicts(albu))
    )
