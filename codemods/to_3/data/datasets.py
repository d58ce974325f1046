"""A 2.x dataset's arguments, as those of its 3.x namesake."""

import posixpath
from typing import Any

from codemods.mmdet.signatures import is_own_class
from codemods.to_3.config_helpers import convert_file_client, drop, imply, insert_after
from codemods.to_3.data.splits import WRAPPERS, innermost, stock_ancestor, wrapped
from migrate.api import Config, Context, Safety, Section, clone, rename

_PER_FILE = ("ann_file", "img_prefix", "seg_prefix", "proposal_file")
_XML = ("XMLDataset", "VOCDataset", "WIDERFaceDataset")
#: The evaluator takes these now, or nothing needs them.
_NOT_THE_DATASETS = (
    *("ins_ann_file", "occluded_ann", "separated_ann", "separate_eval", "samples_per_gpu"),
    *("get_supercategory", "get_metas", "load_from_file", "filter_labels"),
    "load_image_level_labels",
)


def one_per_file(dataset: dict[str, Any]) -> list[dict[str, Any]]:
    """A dataset with a list of annotation files, as one dataset for each."""
    if not isinstance(dataset.get("ann_file"), list | tuple):
        return [dataset]
    parts = [clone(dataset) for _ in dataset["ann_file"]]
    for index, part in enumerate(parts):
        for name in _PER_FILE:
            if isinstance(part.get(name), list | tuple):
                part[name] = part[name][index]
    return parts


class DatasetConverter:
    def __init__(self, config: Config, context: Context, split: str) -> None:
        self.config, self.context, self.trains = config, context, split == "train"
        # An old child of a migrated base overrides a dataset without naming its type.
        inherited = innermost(config.find(f"{split}_dataloader.dataset"))
        self.inherited_type = inherited[0].get("type", "") if inherited else ""

    def convert(self, dataset: Any) -> Any:
        if not isinstance(dataset, dict):
            return self._concatenate([self.convert(one) for one in dataset])
        if dataset.get("type") in WRAPPERS or wrapped(dataset):
            return self._wrapper(dataset)
        parts = one_per_file(dataset)
        for part in parts:
            self._arguments(part)
        return parts[0] if len(parts) == 1 else self._concatenate(parts)

    def _concatenate(self, datasets: list[Any]) -> dict[str, Any]:
        return self._agree_on_metainfo(dict(type="ConcatDataset", datasets=datasets))

    def _agree_on_metainfo(self, concatenated: dict[str, Any]) -> dict[str, Any]:
        kinds = [leaf.get("type", "") for leaf in innermost(concatenated)]
        if any(stock_ancestor(kind, self.context) == "VOCDataset" for kind in kinds):
            insert_after(concatenated, "type", "ignore_keys", ["dataset_type"])  # the year
        return concatenated

    def _wrapper(self, dataset: dict[str, Any]) -> dict[str, Any]:
        kind = dataset.get("type", "")
        if dataset.get("dynamic_scale"):
            message = "`dynamic_scale` was removed; the pipeline's own `Resize` sets the size"
            self.config.report(Safety.REVIEW, dataset["dynamic_scale"], message)
        if kind in WRAPPERS:
            drop(dataset, *(dataset.keys() - {"type", *WRAPPERS[kind]}))
        if "dataset" in dataset:
            dataset["dataset"] = self.convert(dataset["dataset"])
        if isinstance(inner := dataset.get("datasets"), list | tuple):
            converted = [self.convert(one) for one in inner]
            if isinstance(inner, list):
                inner[:] = converted
            else:
                dataset["datasets"] = converted
        return self._agree_on_metainfo(dataset) if kind == "ConcatDataset" else dataset

    def _arguments(self, dataset: dict[str, Any]) -> None:
        is_whole = "type" in dataset
        family = stock_ancestor(dataset.get("type") or self.inherited_type, self.context)
        drop(dataset, *_NOT_THE_DATASETS)
        convert_file_client(dataset)
        rename(dataset, "seg_suffix", "seg_map_suffix")
        if dataset.get("classes") is not None:
            classes = dataset["classes"]
            rename(dataset, "classes", "metainfo")
            dataset["metainfo"] = dict(classes=classes)
        dataset.pop("classes", None)
        self._prefixes(dataset, family, is_whole)
        self._filters(dataset, family, is_whole)
        if dataset.get("proposal_file"):
            self._proposals(dataset)
        if family.startswith("OpenImages") and is_whole:
            self._open_images(dataset)
        if dataset.get("type") == "OccludedSeparatedCocoDataset":
            dataset["type"] = "CocoDataset"
        if dataset.get("type") == "CustomDataset" and not is_own_class(
            "CustomDataset", self.context
        ):
            self.config.report(
                Safety.MANUAL,
                dataset,
                "`CustomDataset` became `BaseDetDataset`, which reads another annotation format",
                "convert the annotations to mmengine's `data_list` format, or to COCO's",
            )
            dataset["type"] = "BaseDetDataset"
        imply(dataset, metainfo=None, data_root=None, proposal_file=None, backend_args=None)

    def _prefixes(self, dataset: dict[str, Any], family: str, is_whole: bool) -> None:
        prefixes = Section()
        if is_whole or "img_prefix" in dataset:
            images = "sub_data_root" if family in ("XMLDataset", "VOCDataset") else "img"
            prefixes[images] = dataset.get("img_prefix") or ""
        if (maps := dataset.pop("seg_prefix", None)) is not None:
            prefixes["seg"] = maps
        if prefixes:
            rename(dataset, "img_prefix", "data_prefix")
            insert_after(dataset, "ann_file", "data_prefix", prefixes)

    def _filters(self, dataset: dict[str, Any], family: str, is_whole: bool) -> None:
        filters: dict[str, Any] = {}
        if is_whole or "filter_empty_gt" in dataset:
            filters = dict(filter_empty_gt=dataset.get("filter_empty_gt", True), min_size=32)
        if family in _XML and (smallest := dataset.pop("min_size", None)):
            filters["bbox_min_size"] = smallest
        rename(dataset, "filter_empty_gt", "filter_cfg")
        if not self.trains and is_whole:
            insert_after(dataset, "data_prefix", "test_mode", True)
        if filters and self.trains and not family.startswith("OpenImages"):
            insert_after(dataset, "data_prefix", "filter_cfg", filters)
        else:
            dataset.pop("filter_cfg", None)

    def _proposals(self, dataset: dict[str, Any]) -> None:
        dataset["data_root"] = dataset.get("data_root") or ""  # 3.x joins it without a check
        self.config.report(
            Safety.MANUAL,
            dataset["proposal_file"],
            "3.x reads proposals as a dict by image name, not as a list in the dataset's order",
            "write the file again by testing the RPN with the `DumpProposals` evaluator",
        )

    def _open_images(self, dataset: dict[str, Any]) -> None:
        dataset["data_root"] = dataset.get("data_root") or ""
        dataset.setdefault("hierarchy_file", "")
        if not dataset.get("meta_file"):
            folder = posixpath.dirname(dataset.get("label_file", ""))
            dataset["meta_file"] = posixpath.join(folder, "train-image-metas.pkl")
            self.config.report(
                Safety.MANUAL,
                dataset,
                "3.x needs the sizes of the training images in `meta_file`",
                "write that file with mmdetection's tools/misc/get_image_metas.py",
            )
