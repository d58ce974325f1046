"""mmdet 3 datasets that get their data list from the methods that 2.x subclasses override.

Those are ``load_annotations``, ``get_ann_info``, ``_parse_ann_info``, ``_filter_imgs`` and
``pre_pipeline``. ``evaluate`` is called by ``DatasetMetric``.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mmengine
import numpy as np
from mmdet import datasets
from mmdet.evaluation import CocoMetric, eval_map
from mmengine.fileio import get_local_path, join_path

from .evaluation import LOADED, run_metric

NO_OUTLINE = [[0.0] * 6]


class CustomDataset(datasets.BaseDetDataset):
    def __init__(self, ann_file: str = "", pipeline: Any = (), **kwargs: Any) -> None:
        self.data_infos: list[dict[str, Any]] = []
        kwargs.setdefault("data_prefix", dict(img=""))
        super().__init__(ann_file=ann_file, pipeline=pipeline, **kwargs)

    @property
    def img_prefix(self) -> str:
        return self.data_prefix.get("img", "")

    @property
    def seg_prefix(self) -> str | None:
        return self.data_prefix.get("seg")

    @property
    def filter_empty_gt(self) -> bool:
        return (self.filter_cfg or {}).get("filter_empty_gt", False)

    def load_annotations(self, ann_file: str) -> list[dict[str, Any]]:
        """One dict an image, with ``filename``, ``width``, ``height`` and ``ann``."""
        return mmengine.load(ann_file)

    def get_ann_info(self, idx: int) -> dict[str, Any]:
        """``bboxes`` and ``labels``; optionally ``masks``, ``seg_map`` and ``bboxes_ignore``."""
        return self.data_infos[idx]["ann"]

    def _filter_imgs(self, min_size: int = 32) -> list[int]:
        sides = [min(info["width"], info["height"]) for info in self.data_infos]
        return [index for index, side in enumerate(sides) if side >= min_size]

    def pre_pipeline(self, results: dict[str, Any]) -> None:
        """Add to what the pipeline starts from."""

    def prepare_data(self, idx: int) -> Any:
        results = self.get_data_info(idx)
        self.pre_pipeline(results)
        return self.pipeline(results)

    def load_data_list(self) -> list[dict[str, Any]]:
        with get_local_path(self.ann_file, backend_args=self.backend_args) as path:
            self.data_infos = self.load_annotations(path)
        if self.test_mode:
            source = self._metainfo["source"] = f"{type(self).__name__}: {self.ann_file}"
            LOADED[source] = self
        else:
            self.data_infos = [self.data_infos[index] for index in self._filter_imgs()]
        self.data_list = self.data_infos  # so that len(self) holds in get_ann_info
        return [self._entry(index, info) for index, info in enumerate(self.data_infos)]

    def filter_data(self) -> list[dict[str, Any]]:
        """``_filter_imgs`` has done it."""
        return self.data_list

    def __len__(self) -> int:
        return super().__len__() if self._fully_initialized else len(self.data_infos)

    def _entry(self, index: int, info: dict[str, Any]) -> dict[str, Any]:
        try:
            ann = self.get_ann_info(index)
        except KeyError:
            if not self.test_mode:
                raise
            ann = {}  # a test split need not be annotated
        entry = dict(
            img_id=info.get("id", index), width=info.get("width"), height=info.get("height")
        )
        entry["img_path"] = join_path(self.img_prefix, info["filename"])
        if self.seg_prefix is not None and "seg_map" in ann:
            entry["seg_map_path"] = join_path(self.seg_prefix, ann["seg_map"])
        return dict(entry, instances=_instances(ann))

    def evaluate(
        self,
        results: list[Any],
        metric: Any = "mAP",
        logger: Any = None,
        proposal_nums: Any = None,
        iou_thr: Any = 0.5,
        scale_ranges: Any = None,
    ) -> dict[str, float]:
        if metric not in ("mAP", ["mAP"]):
            raise KeyError(f"metric {metric} is not supported; VOCMetric computes recall")
        truth = [self.get_ann_info(index) for index in range(len(self))]
        options = dict(scale_ranges=scale_ranges, dataset=self.metainfo["classes"], logger=logger)
        scores = {
            f"AP{int(overlap * 100):02d}": eval_map(results, truth, iou_thr=overlap, **options)[0]
            for overlap in np.atleast_1d(iou_thr).tolist()
        }
        rounded = {name: round(score, 3) for name, score in scores.items()}
        return dict(rounded, mAP=sum(scores.values()) / len(scores))


class CocoDataset(CustomDataset):
    METAINFO = datasets.CocoDataset.METAINFO
    return_classes = False

    def load_annotations(self, ann_file: str) -> list[dict[str, Any]]:
        self.coco = datasets.CocoDataset.COCOAPI(ann_file)
        self.cat_ids = self.coco.get_cat_ids(cat_names=self.metainfo["classes"])
        self.cat2label = {category: label for label, category in enumerate(self.cat_ids)}
        self.img_ids = self.coco.get_img_ids()
        return [dict(one, filename=one["file_name"]) for one in self.coco.load_imgs(self.img_ids)]

    def get_ann_info(self, idx: int) -> dict[str, Any]:
        info = self.data_infos[idx]
        return self._parse_ann_info(info, self.coco.load_anns(self.coco.get_ann_ids([info["id"]])))

    def _parse_ann_info(self, img_info: dict[str, Any], ann_info: list[Any]) -> dict[str, Any]:
        image = dict(img_info, img_id=img_info["id"], file_name=img_info["filename"])
        raw = dict(raw_img_info=image, raw_ann_info=ann_info)
        found = datasets.CocoDataset.parse_data_info(self, raw)["instances"]
        objects = [one for one in found if not one["ignore_flag"]]
        crowds = [one["bbox"] for one in found if one["ignore_flag"]]
        return dict(
            bboxes=np.array([one["bbox"] for one in objects], np.float32).reshape(-1, 4),
            labels=np.array([one["bbox_label"] for one in objects], np.int64),
            bboxes_ignore=np.array(crowds, np.float32).reshape(-1, 4),
            masks=[one.get("mask") for one in objects],
            seg_map=str(Path(img_info["filename"]).with_suffix(self.seg_map_suffix)),
        )

    def _filter_imgs(self, min_size: int = 32) -> list[int]:
        kept = super()._filter_imgs(min_size)
        if self.filter_empty_gt:
            shown = {image for one in self.cat_ids for image in self.coco.cat_img_map[one]}
            kept = [index for index in kept if self.img_ids[index] in shown]
        self.img_ids = [self.img_ids[index] for index in kept]
        return kept

    def evaluate(  # type: ignore[override]
        self,
        results: list[Any],
        metric: Any = "bbox",
        logger: Any = None,
        jsonfile_prefix: str | None = None,
        classwise: bool = False,
        proposal_nums: Any = (100, 300, 1000),
        iou_thrs: Any = None,
        metric_items: Any = None,
    ) -> dict[str, float]:
        options = (metric, classwise, proposal_nums, iou_thrs, metric_items)
        scorer = CocoMetric(self.ann_file, *options, outfile_prefix=jsonfile_prefix)
        return run_metric(scorer, self, results)


def _instances(ann: dict[str, Any]) -> list[dict[str, Any]]:
    boxes = np.reshape(ann.get("bboxes", []), (-1, 4)).tolist()
    found = [
        dict(bbox=box, bbox_label=int(label), ignore_flag=0)
        for box, label in zip(boxes, ann.get("labels", []))
    ]
    masks = ann.get("masks")
    for instance, mask in zip(found, () if masks is None else masks):
        instance["mask"] = mask
    ignored = ann.get("bboxes_ignore")
    for index, box in enumerate(np.reshape([] if ignored is None else ignored, (-1, 4)).tolist()):
        label = int(ann["labels_ignore"][index]) if "labels_ignore" in ann else 0
        found.append(dict(bbox=box, bbox_label=label, ignore_flag=1, mask=NO_OUTLINE))
    return found
