"""Finding one's way in a 2.x `data` section."""

from collections.abc import Iterator
from typing import Any

from codemods.mmdet.moved_keys import SPLITS
from codemods.to_3.config_helpers import as_list
from migrate.api import Config, Context, typed_dicts

#: The arguments that 2.x read. It ignored whatever else a wrapper inherited from a base.
WRAPPERS = {
    "RepeatDataset": ("times", "dataset"),
    "ClassBalancedDataset": ("oversample_thr", "dataset"),
    "ConcatDataset": ("datasets",),
    "MultiImageMixDataset": ("dataset", "pipeline", "skip_type_keys", "max_refetch"),
}
#: Subclasses first.
STOCK_DATASETS = (
    "OccludedSeparatedCocoDataset",
    "CocoPanopticDataset",
    "CityscapesDataset",
    "DeepFashionDataset",
    "LVISV1Dataset",
    "LVISV05Dataset",
    "LVISDataset",
    "Objects365V1Dataset",
    "Objects365V2Dataset",
    "CocoDataset",
    "OpenImagesChallengeDataset",
    "OpenImagesDataset",
    "VOCDataset",
    "WIDERFaceDataset",
    "XMLDataset",
    "CustomDataset",
)


def old_splits(config: Config) -> dict[str, Any]:
    found = ((split, config.find(f"data.{split}")) for split in SPLITS)
    return {split: dataset for split, dataset in found if isinstance(dataset, dict | list | tuple)}


def hook_datasets(config: Config) -> Iterator[tuple[dict[str, Any], str, bool]]:
    """The datasets that hooks are given: the hook, its key, and whether it is read for training."""
    for hook in as_list(config.get("custom_hooks")) if "data" in config else ():
        for key, value in hook.items() if isinstance(hook, dict) else ():
            if isinstance(value, dict) and any("pipeline" in one for one in innermost(value)):
                kinds = {step["type"] for step in typed_dicts(value)}
                yield hook, key, "MultiScaleFlipAug" not in kinds


def wrapped(dataset: Any) -> list[Any]:
    """The datasets directly inside a wrapper or a list."""
    if not isinstance(dataset, dict):
        return as_list(dataset)
    if dataset.get("type") in STOCK_DATASETS:
        return []
    names = WRAPPERS.get(dataset.get("type", ""), ("dataset", "datasets"))
    inner = (as_list(dataset.get(name)) for name in ("dataset", "datasets") if name in names)
    return [one for group in inner for one in group if isinstance(one, dict | list | tuple)]


def innermost(dataset: Any) -> list[dict[str, Any]]:
    if inner := wrapped(dataset):
        return [leaf for one in inner for leaf in innermost(one)]
    return [dataset] if isinstance(dataset, dict) else []


def routes(dataset: Any) -> Iterator[list[list[Any]]]:
    """For each innermost dataset, the pipelines that its images go through, in order."""
    own: list[list[Any]] = []
    if isinstance(dataset, dict) and isinstance(dataset.get("pipeline"), list | tuple):
        kind = dataset.get("type", "")
        if kind not in WRAPPERS or "pipeline" in WRAPPERS[kind]:
            dataset["pipeline"] = as_steps(dataset["pipeline"])
            own = [dataset["pipeline"]]
    inner = wrapped(dataset)
    for route in [route for one in inner for route in routes(one)] or [[]]:
        yield [*route, *own]


def as_steps(pipeline: Any) -> list[Any]:
    return pipeline if isinstance(pipeline, list) else list(pipeline)


def stock_ancestor(kind: str, context: Context) -> str:
    """The stock dataset whose arguments a type takes."""
    if kind in STOCK_DATASETS:
        return kind
    classes = context.classes
    for name in STOCK_DATASETS:
        if any(classes.inherits(info, name) for info in classes.named(kind)):
            return name
    return "CocoDataset" if "coco" in kind.lower() else "CustomDataset"
