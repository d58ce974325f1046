"""Scoring results that are one array a class, with mmdet 3's metrics or a dataset's own."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Sequence

import torch
from mmdet.registry import METRICS
from mmdet.structures import DetDataSample
from mmengine import MMLogger
from mmengine.evaluator import BaseMetric
from mmengine.structures import InstanceData

from .results import add_result, as_sample, by_class

# A metric is only told its dataset's metainfo, so datasets enter here under metainfo["source"].
LOADED: dict[str, Any] = {}
RENAMED = dict(jsonfile_prefix="outfile_prefix", iou_thr="iou_thrs")
NOT_OPTIONS = ("type", "ann_file", "seg_prefix", "logger", "interval", "by_epoch", "gpu_collect")


@METRICS.register_module()
class DatasetMetric(BaseMetric):
    """Calls ``evaluate`` of the dataset under test, with these options."""

    default_prefix = ""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        count = len(self.dataset_meta["classes"])
        self.results += [by_class(as_sample(one), count, encode=True) for one in data_samples]

    def compute_metrics(self, results: list[Any]) -> dict[str, Any]:
        dataset = LOADED[self.dataset_meta["source"]]
        return dataset.evaluate(results, logger=MMLogger.get_current_instance(), **self.options)


def evaluate(cfg: Any, dataset: Any, results: list[Any], **options: Any) -> dict[str, Any]:
    """What ``dataset.evaluate`` was: the config's ``test_evaluator``, with these options."""
    options = {key: options[key] for key in options.keys() - {*NOT_OPTIONS}}
    scores: dict[str, Any] = {}
    stated = cfg.test_evaluator
    for settings in stated if isinstance(stated, (list, tuple)) else [stated]:
        if settings["type"] == "DatasetMetric":
            own = {key: settings[key] for key in settings.keys() - {"type"}}
            return dataset.evaluate(results, **{**own, **options})
        settings = {**settings, **{RENAMED.get(key, key): options[key] for key in options}}
        if "ann_file" in settings and hasattr(dataset, "ann_file"):
            settings["ann_file"] = dataset.ann_file
        if "Panoptic" in settings["type"]:
            settings.pop("metric", None)
        scores.update(run_metric(METRICS.build(settings), dataset, results))
    return scores


def format_results(cfg: Any, dataset: Any, results: list[Any], **options: Any) -> Any:
    """What ``dataset.format_results`` was: write the files for an evaluation server."""
    if hasattr(dataset, "format_results"):
        return dataset.format_results(results, **options)
    folder = None if options.get("jsonfile_prefix") else TemporaryDirectory()
    prefix = f"{folder.name}/results" if folder else options["jsonfile_prefix"]
    evaluate(cfg, dataset, results, **{**options, "jsonfile_prefix": prefix, "format_only": True})
    kinds = dict(bbox="bbox", proposal="bbox", segm="segm", panoptic="panoptic")
    files = {name: f"{prefix}.{kind}.json" for name, kind in kinds.items()}
    return {name: path for name, path in files.items() if Path(path).exists()}, folder


def run_metric(metric: BaseMetric, dataset: Any, results: list[Any]) -> dict[str, Any]:
    if len(results) != len(dataset):
        raise ValueError(f"There are {len(results)} results for {len(dataset)} images")
    metric.dataset_meta = dataset.metainfo
    reads_run_lengths = any(kind.__name__ == "CocoMetric" for kind in type(metric).__mro__)
    for index, result in enumerate(results):
        sample = add_result(_truth(dataset.get_data_info(index)), result, not reads_run_lengths)
        metric.process({}, [sample.to_dict()])
    return metric.compute_metrics(metric.results)


def _truth(info: dict[str, Any]) -> Any:
    sample = DetDataSample(metainfo=dict(info, ori_shape=(info["height"], info["width"])))
    for name, ignored in (("gt_instances", False), ("ignored_instances", True)):
        chosen = [one for one in info.get("instances", ()) if bool(one["ignore_flag"]) == ignored]
        boxes = torch.tensor([one["bbox"] for one in chosen], dtype=torch.float32).reshape(-1, 4)
        labels = torch.tensor([one["bbox_label"] for one in chosen], dtype=torch.int64)
        setattr(sample, name, InstanceData(bboxes=boxes, labels=labels))
    return sample
