"""What scripts asked of a 2.x dataset. mmdet 3's keep their annotations in another form."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np


def get_ann_info(dataset: Any, idx: int) -> dict[str, Any]:
    """The boxes, labels and masks of an image; crowd regions are under ``bboxes_ignore``."""
    dataset, idx = _innermost(dataset, idx)
    if hasattr(dataset, "get_ann_info"):
        return dataset.get_ann_info(idx)
    instances = dataset.get_data_info(idx)["instances"]
    ann: dict[str, Any] = dict(
        masks=[one.get("mask") for one in instances if not one["ignore_flag"]]
    )
    for suffix, ignored in (("", False), ("_ignore", True)):
        chosen = [one for one in instances if bool(one["ignore_flag"]) == ignored]
        ann[f"bboxes{suffix}"] = np.array([one["bbox"] for one in chosen], np.float32).reshape(
            -1, 4
        )
        ann[f"labels{suffix}"] = np.array([one["bbox_label"] for one in chosen], np.int64)
    return ann


def get_cat_ids(dataset: Any, idx: int) -> list[int]:
    """For COCO files, their own category ids; mmdet 3's method gives labels."""
    dataset, idx = _innermost(dataset, idx)
    if not hasattr(dataset, "cat_ids"):
        return get_ann_info(dataset, idx)["labels"].tolist()
    api = coco(dataset)
    anns = api.load_anns(api.get_ann_ids(img_ids=[dataset.get_data_info(idx)["img_id"]]))
    return [ann["category_id"] for ann in anns]


@lru_cache(maxsize=8)
def coco(dataset: Any) -> Any:
    """The annotation file's API, which mmdet 3's datasets let go of once they have loaded."""
    return getattr(dataset, "coco", None) or dataset.COCOAPI(dataset.ann_file)


@lru_cache(maxsize=8)
def img_ids(dataset: Any) -> list[Any]:
    return [dataset.get_data_info(index)["img_id"] for index in range(len(dataset))]


@lru_cache(maxsize=8)
def data_infos(dataset: Any) -> list[dict[str, Any]]:
    """One dict an image. Its ``filename`` counts from the dataset's image folder."""
    if hasattr(dataset, "data_infos"):
        return dataset.data_infos
    if hasattr(dataset, "cat_ids"):
        images = coco(dataset).load_imgs(img_ids(dataset))
        return [dict(image, filename=image["file_name"]) for image in images]
    return [
        dict(
            id=info["img_id"],
            filename=str(Path(info["img_path"]).relative_to(img_prefix(dataset))),
            width=info["width"],
            height=info["height"],
        )
        for info in map(dataset.get_data_info, range(len(dataset)))
    ]


def img_prefix(dataset: Any) -> str:
    return dataset.data_prefix.get("sub_data_root", dataset.data_prefix.get("img", ""))


def _innermost(dataset: Any, idx: int) -> tuple[Any, int]:
    while hasattr(dataset, "_get_ori_dataset_idx"):
        place = dataset._get_ori_dataset_idx(idx)
        is_concatenated = isinstance(place, tuple)
        dataset, idx = (
            (dataset.datasets[place[0]], place[1]) if is_concatenated else (dataset.dataset, place)
        )
    return dataset, idx
