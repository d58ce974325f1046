import posixpath
from pathlib import PurePath
from typing import Any

from codemods.to_3.config_helpers import ON_STOCK_MMDET, as_list, is_unused_dataset_base, picked
from codemods.to_3.data.datasets import one_per_file
from codemods.to_3.data.splits import innermost, old_splits, stock_ancestor
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    Expression,
    Safety,
    Section,
    clone,
    commented,
    derived,
    typed_dicts,
)

Metric = dict[str, Any]
_COCO_OPTIONS = ("classwise", "proposal_nums", "iou_thrs", "metric_items")
_BEST = ("save_best", "rule", "greater_keys", "less_keys")
_TIMING = ("interval", "start", "dynamic_intervals")
#: What the loop took, what a metric takes, and what only said how results were gathered.
_KNOWN = {
    *(*_TIMING, "by_epoch", "metric", "jsonfile_prefix"),
    *("iou_thr", "ioa_thr", "scale_ranges", "use_group_of", "nproc", "outfile_prefix"),
    *("gpu_collect", "tmpdir", "broadcast_bn_buffer", "logger", "out_dir", "file_client_args"),
    *_COCO_OPTIONS,
    *_BEST,
}
_PREFIXES = {
    "CocoMetric": "coco",
    "CocoOccludedSeparatedMetric": "coco",
    "LVISMetric": "lvis",
    "VOCMetric": "pascal_voc",
    "OpenImagesMetric": "openimages",
    "CocoPanopticMetric": "coco_panoptic",
    "CityScapesMetric": "cityscapes",
}


class Evaluators(ConfigCodemod):
    """Turn `evaluation` into `val_evaluator` and `test_evaluator`.

    Datasets no longer evaluate, so each gets the metric that computes what it did. VOC keeps the
    kind of average precision that its year chose. `save_best` moves to the checkpoint hook,
    with the prefix that metrics now put before their names.
    """

    id = "evaluators"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/data.py",
            before="""
                model = dict(type='RetinaNet')
                data = dict(val=dict(type='VOCDataset', img_prefix='VOC2012/'))
                evaluation = dict(metric='mAP', save_best='mAP')
            """,
            after="""
                model = dict(type='RetinaNet')
                data = dict(val=dict(type='VOCDataset', img_prefix='VOC2012/'))
                val_evaluator = dict(type='VOCMetric', metric='mAP', eval_mode='area')
                val_cfg = dict(type='ValLoop')
                default_hooks = dict(
                    checkpoint=dict(type='CheckpointHook', save_best='pascal_voc/mAP'))
            """,
        ),
        Example(path="configs/new.py", before="val_evaluator = dict(type='CocoMetric')\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        like = config.key("evaluation" if "evaluation" in config else "data")
        options, datasets = config.take("evaluation") or {}, old_splits(config)
        loops = {}
        for split in ("val", "test"):
            key = f"{split}_evaluator"
            if config.get(key):
                _update(config[key], options, datasets.get(split))
            elif split in datasets and (evaluator := _evaluator(config, context, split, options)):
                config.put(key, evaluator, like=like)
            if split in datasets and config.get(key) and not config.get(f"{split}_cfg"):
                loops[f"{split}_cfg"] = dict(type=f"{split.title()}Loop")
            elif config.find(f"data.{split}", ...) is None and key in config:
                config[key] = config[f"{split}_cfg"] = None
        for key, loop in loops.items():
            config.put(key, loop, like=like)
        waiting = picked(options, *_TIMING)  # for the loop, if that has not taken them
        if is_unused_dataset_base(config):
            waiting |= picked(options, *_BEST)
        else:
            _move_save_best(config, options)
        if waiting:
            config.put("evaluation", waiting, like=like)
        for name in [name for name in options if name not in _KNOWN]:
            config.report(
                Safety.MANUAL,
                name,
                f"`evaluation.{name}` was removed: no stock metric takes it",
                "pass it to the metric in `val_evaluator` that needs it",
            )


def _update(evaluator: Any, options: dict[str, Any], dataset: Any) -> None:
    """An old child overrides the annotations or options of a migrated base's evaluator."""
    if not isinstance(evaluator, dict) or evaluator.get("type") not in _PREFIXES:
        return
    leaves = innermost(dataset)
    if "ann_file" in evaluator and leaves and isinstance(leaves[0].get("ann_file"), str):
        evaluator["ann_file"] = _located(leaves[0], "ann_file")
    if "metric" in evaluator:
        evaluator.update(clone(picked(options, "metric", *_COCO_OPTIONS)))
        _widen_thresholds(evaluator)


def _widen_thresholds(metric: Metric) -> None:
    """3.3's table by class reads a sixth threshold. Repeating them leaves every mean as it is."""
    thresholds = metric.get("iou_thrs")
    if metric.get("classwise") and isinstance(thresholds, list | tuple) and 0 < len(thresholds) < 6:
        times, reason = -(-6 // len(thresholds)), "repeated: classwise fails with fewer than six"
        del metric["iou_thrs"]
        repeated = derived(thresholds * times, thresholds, f"{{}} * {times}")
        metric[commented("iou_thrs", reason)] = repeated


def _evaluator(config: Config, context: Context, split: str, options: dict[str, Any]) -> Any:
    dataset = config.find(f"data.{split}")
    leaves = [part for leaf in innermost(dataset) for part in one_per_file(leaf) if "type" in leaf]
    each = [_metrics(config, context, leaf, clone(options)) for leaf in leaves]
    if not each:
        return None
    together = isinstance(dataset, dict) and dataset.get("separate_eval") is False
    if len(each) == 1 or together:
        return each[0][0] if len(each[0]) == 1 else each[0]
    return dict(
        type="MultiDatasetsEvaluator",
        metrics=[metrics[0] for metrics in each],
        dataset_prefixes=[str(index) for index in range(len(each))],
    )


def _located(dataset: dict[str, Any], name: str) -> Any:
    path, root = dataset.get(name), dataset.get("data_root")
    if root and path and any(isinstance(one, Expression | PurePath) for one in (root, path)):
        return Expression.of("os.path.join({}, {})", root, path)
    return posixpath.join(root, path) if root and path else path


def _metrics(
    config: Config, context: Context, dataset: dict[str, Any], options: dict[str, Any]
) -> list[Metric]:
    family = stock_ancestor(dataset["type"], context)
    if family.startswith("OpenImages"):
        settings = picked(
            options, "scale_ranges", "use_group_of", iou_thrs="iou_thr", ioa_thrs="ioa_thr"
        )
        settings |= picked(dataset, "get_supercategory", "filter_labels")
        return [Section(type="OpenImagesMetric", **settings)]
    if family in ("VOCDataset", "XMLDataset", "WIDERFaceDataset", "CustomDataset"):
        return [_voc_metric(config, dataset, family, options)]
    names, metrics = options.get("metric", "PQ" if "Panoptic" in family else "bbox"), []
    others = [name for name in as_list(names) if name not in ("PQ", "pq", "cityscapes")]
    if "cityscapes" in as_list(names):
        maps = str(_located(dataset, "img_prefix")).replace("leftImg8bit", "gtFine")
        folder = options.get("outfile_prefix", "work_dirs/cityscapes_metric")
        metrics.append(dict(type="CityScapesMetric", seg_prefix=maps, outfile_prefix=folder))
    elif len(others) < len(as_list(names)):
        files = {name: _located(dataset, name) for name in ("ann_file", "seg_prefix")}
        settings = picked(options, "classwise", "nproc", outfile_prefix="jsonfile_prefix")
        metrics.append(dict(type="CocoPanopticMetric", **files, **settings))
    if others:
        metrics.append(_coco_metric(dataset, family, others if metrics else names, options))
    return metrics


def _coco_metric(
    dataset: dict[str, Any], family: str, names: Any, options: dict[str, Any]
) -> Metric:
    kind = "LVISMetric" if family.startswith("LVIS") else "CocoMetric"
    metric = Section(
        type="CocoOccludedSeparatedMetric" if family.startswith("Occluded") else kind,
        ann_file=dataset.get("ins_ann_file") or _located(dataset, "ann_file"),
        metric=names,
        **picked(options, *_COCO_OPTIONS, outfile_prefix="jsonfile_prefix"),
        **picked(dataset, "occluded_ann", "separated_ann"),
    )
    _widen_thresholds(metric)
    if family.startswith("Objects365"):
        metric["sort_categories"] = True  # as the dataset does
    if "image_info" in str(metric["ann_file"]):  # COCO's name for a split without annotations
        metric["format_only"] = True
        metric.setdefault("outfile_prefix", "work_dirs/results")
    if dataset.get("file_client_args", {}).get("backend", "disk") != "disk":
        metric["backend_args"] = clone(dataset["file_client_args"])
    return metric.implying(classwise=False, format_only=False, outfile_prefix=None)


def _voc_metric(
    config: Config, dataset: dict[str, Any], family: str, options: dict[str, Any]
) -> Metric:
    is_2007 = family == "VOCDataset" and "VOC2007" in str(_located(dataset, "img_prefix"))
    names = options.get("metric", "mAP")
    metric = Section(
        type="VOCMetric",
        metric=as_list(names)[0],
        eval_mode="11points" if is_2007 else "area",
        **picked(options, "proposal_nums", iou_thrs="iou_thr"),
    )
    if family != "VOCDataset":
        metric.update(picked(options, "scale_ranges"))
        config.report(
            Safety.REVIEW,
            dataset,
            "`VOCMetric` counts a box as one pixel larger than this dataset's evaluation did, "
            "so mAP can differ slightly for small objects",
        )
    return metric


def _first_score(metric: Metric) -> str | None:
    """What `auto` meant, where 3.3 now reports the first class's precision before it."""
    name = as_list(metric.get("metric", "bbox"))[0]
    if not (metric["type"].startswith("Coco") and metric.get("classwise")):
        return None
    item = as_list(metric.get("metric_items") or "mAP")[0]
    return (
        f"{name}_{item}" if name in ("bbox", "segm") and "Panoptic" not in metric["type"] else None
    )


def _reports(kind: str, score: str) -> bool:
    """Which of a split's metrics gives the score that 2.x called so."""
    if kind == "CocoPanopticMetric":
        return score[:2] in ("PQ", "SQ", "RQ")
    return kind != "CityScapesMetric" or score in ("mAP", "AP@50")


def _move_save_best(config: Config, options: dict[str, Any]) -> None:
    best = options.get("save_best")
    if not best:
        return
    settings = picked(options, *_BEST)
    metrics = list(typed_dicts(config.get("val_evaluator")))
    is_several = bool(metrics) and metrics[0]["type"] == "MultiDatasetsEvaluator"
    stock = [metric for metric in metrics if metric["type"] in _PREFIXES]
    if best == "auto" and stock and (first := _first_score(stock[0])):
        best = f"0_{first}" if is_several else first
    if best != "auto":
        # 2.x put each dataset's position first.
        index, _, name = best.partition("_") if is_several else ("", "", best)
        if kind := next((one["type"] for one in stock if _reports(one["type"], name)), None):
            prefix = f"{index}/{_PREFIXES[kind]}/".lstrip("/")
            template = f"{prefix!r} + {{}}"
            settings["save_best"] = derived(prefix + name, name, template)
        if "mAP" not in best and "loss" not in best:
            settings["rule"] = settings.get("rule") or "greater"
    if not config.find("default_hooks.checkpoint"):
        config.put("default_hooks.checkpoint.type", "CheckpointHook", like=best)
    config["default_hooks"]["checkpoint"].update(settings)
