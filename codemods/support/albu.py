"""mmdet 3.3's ``Albu`` fails when it removes every box of an image; 2.x went on."""

from __future__ import annotations

from typing import Any

import numpy as np
from mmdet.datasets import transforms
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import HorizontalBoxes


@TRANSFORMS.register_module(force=True)
class Albu(transforms.Albu):
    def _postprocess_results(self, results: dict[str, Any], ori_masks: Any = None) -> Any:
        if not self.filter_lost_elements or len(results.get("idx_mapper", [0])):
            return super()._postprocess_results(results, ori_masks)
        if self.skip_img_without_anno:
            return None
        results["bboxes"] = HorizontalBoxes(np.zeros((0, 4), np.float32))
        for name in self.origin_label_fields:
            results[name] = np.asarray(results[name])[:0]
        if ori_masks is not None:
            results["masks"] = type(ori_masks)([], *results["image"].shape[:2])
        return results
