"""Repeats images as often as mmdet 2.x's ``ClassBalancedDataset`` did.

That counted every annotation of a COCO file, also those of classes that the config leaves out,
and it could wrap concatenated or repeated datasets.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import Any

import mmengine.dataset
from mmdet.datasets import CocoDataset
from mmdet.registry import DATASETS


@DATASETS.register_module(force=True)
class ClassBalancedDataset(mmengine.dataset.ClassBalancedDataset):
    def _get_repeat_factors(self, dataset: Any, repeat_thr: float) -> list[float]:
        images = _categories(dataset)
        counts = Counter(category for image in images for category in image)
        factors = {one: math.sqrt(repeat_thr / (n / len(images))) for one, n in counts.items()}
        return [max([1.0, *(factors[category] for category in image)]) for image in images]


def _categories(dataset: Any) -> list[set[int]]:
    if isinstance(dataset, mmengine.dataset.ConcatDataset):
        return [image for part in dataset.datasets for image in _categories(part)]
    if isinstance(dataset, mmengine.dataset.RepeatDataset):
        return _categories(dataset.dataset) * dataset.times
    if type(dataset).load_data_list is not CocoDataset.load_data_list:
        return [set(dataset.get_cat_ids(index)) for index in range(len(dataset))]
    by_image = defaultdict(set)
    content = mmengine.load(dataset.ann_file, "json", backend_args=dataset.backend_args)
    for annotation in content["annotations"]:
        by_image[annotation["image_id"]].add(annotation["category_id"])
    return [by_image[dataset.get_data_info(index)["img_id"]] for index in range(len(dataset))]
