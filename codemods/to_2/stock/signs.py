"""Telling a 1.x config from the 2.x ones that may lie beside it, and what its codemods share."""

from typing import Any

from codemods.to_2.stock.catalogue import stock_arguments
from migrate.api import Config, ConfigCodemod, Context, Shape, derived, origin_of, typed_dicts

OLD_HEAD_KEYS = frozenset(
    {"anchor_strides", "anchor_scales", "anchor_ratios", "target_means", "target_stds"}
)


class StockCodemod(ConfigCodemod):
    """A fork keeps its own models and data code, and so its configs for them."""

    version = "2.0"
    shapes = (Shape.CONFIGS, Shape.PLUGIN)


def model_of(config: Config) -> dict[str, Any]:
    """The model, if its detector is stock: another one reads its parts in its own way."""
    model = config.get("model")
    return model if isinstance(model, dict) and kind_of(model) in stock_arguments() else {}


def kind_of(part: object) -> str:
    kind = part.get("type") if isinstance(part, dict) else None
    return kind if isinstance(kind, str) else ""


def stages(part: Any) -> list[dict[str, Any]]:
    """A cascade gives one dict for all its stages, or a list."""
    items = part if isinstance(part, list | tuple) else [part]
    return [item for item in items if isinstance(item, dict)]


def is_written_for_1x(config: Config, context: Context) -> bool:
    """True until the heads have been converted."""
    model = config.whole.get("model")
    if not isinstance(model, dict):
        return False
    if "bbox_roi_extractor" in model and "roi_head" not in model:
        return True
    heads = [part for part in typed_dicts(model) if part["type"].endswith("Head")]
    if any(OLD_HEAD_KEYS & head.keys() for head in heads):
        return True
    return has_old_nms(config.whole) and not _has_2x_batch_size(config.whole, context)


def has_old_nms(config: Config) -> bool:
    """A head without anchors reads the same in 1.x and early 2.x; this is all that dates it."""
    head = config.find("model.bbox_head")
    undated = isinstance(head, dict) and not {"anchor_generator", "bbox_coder"} & head.keys()
    keys = ("model.test_cfg.nms.iou_thr", "test_cfg.nms.iou_thr")
    return undated and any(map(config.has, keys))


def _has_2x_batch_size(config: Config, context: Context) -> bool:
    """Asked of the file as it was found, since an earlier codemod renames `imgs_per_gpu`."""
    origin = origin_of(config.key("data.samples_per_gpu"))
    file = context.scan.python(origin.source.path) if origin else None
    return file is not None and not file.mentions("imgs_per_gpu")


def without_background(head: dict[str, Any]) -> None:
    """The default went from 81 to 80 with the meaning, so an absent count stays absent."""
    if isinstance(count := head.get("num_classes"), int):
        head["num_classes"] = derived(count - 1, count, "{} - 1")
