"""Classes and arguments that stock mmdet 1.x did not have."""

from collections.abc import Iterator
from typing import Any

from codemods.to_2.stock.catalogue import stock_arguments
from codemods.to_2.stock.signs import StockCodemod, is_written_for_1x, kind_of
from migrate.api import Config, Context, Example, Safety

#: Their `type` names a kind of layer, or a class of another library.
NOT_CLASSES = ("norm_cfg", "normalize", "conv_cfg", "act_cfg", "upsample_cfg", "dcn", "extra_aug")
#: A project's own class in these places expects 1.x's labels and boxes.
TIED_TO_1X = ("model", "head", "assigner", "sampler", "loss")
FORK_INSTEAD = "run `migrate upgrade` on the mmdet 1.x tree that has it, with this config inside"


class OwnClasses(StockCodemod):
    """Report the classes and arguments of a 1.x config that stock mmdet did not have.

    They came from a changed copy of mmdet, and are left as they are. A backbone, neck, dataset or
    transform that the project itself defines is not reported: it is migrated with the code.
    """

    id = "stock-own-classes"
    safety = Safety.MANUAL
    examples = (
        Example(
            path="configs/own_head.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    backbone=dict(type='ResNet', depth=50, squeeze=True),
                    bbox_head=dict(type='OurHead', anchor_strides=[8, 16]))
            """,
            findings=(Safety.MANUAL, Safety.MANUAL),
        ),
        Example(
            path="configs/stock.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    backbone=dict(type='ResNet', depth=50, norm_cfg=dict(type='GN')),
                    bbox_head=dict(type='RetinaHead', anchor_strides=[8, 16]))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if not is_written_for_1x(config, context):
            return
        for section in ("model", "data"):
            for place, part in _parts(section, config.get(section)):
                if part["type"] in stock_arguments():
                    _check_arguments(part, config)
                elif not context.classes.named(part["type"]):
                    message = f"`{part['type']}` is not a class of stock mmdet 1.x"
                    config.report(Safety.MANUAL, part, message, FORK_INSTEAD)
                elif any(word in place for word in TIED_TO_1X):
                    config.report(
                        Safety.MANUAL,
                        part,
                        f"`{part['type']}` was written for 1.x, where background is label 0 and "
                        "widths count both edges; its settings are left as they are",
                        f"port the class and its settings by hand, or {FORK_INSTEAD}",
                    )


def _parts(place: str, value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dict that names a class, with the key that it stands under."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(place, item)
    elif isinstance(value, dict):
        if kind := kind_of(value):
            yield place, value
        if not kind or (kind in stock_arguments() and kind != "Albu"):
            for key, item in value.items():
                if key not in NOT_CLASSES:
                    yield from _parts(str(key), item)


def _check_arguments(part: dict[str, Any], config: Config) -> None:
    known = stock_arguments()[part["type"]] | {"type", "init_cfg"}
    for key in [key for key in part if key not in known]:
        message = f"stock `{part['type']}` has no argument `{key}`"
        config.report(Safety.MANUAL, key, message, f"delete it, or {FORK_INSTEAD}")
