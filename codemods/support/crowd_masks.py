"""mmdet 3.3 wants a mask for each crowd region too; 2.x never looked for one."""

from __future__ import annotations

from typing import Any

from mmdet.datasets import transforms
from mmdet.registry import TRANSFORMS


@TRANSFORMS.register_module(force=True)
class LoadAnnotations(transforms.LoadAnnotations):
    def _process_masks(self, results: dict[str, Any]) -> list[Any]:
        for instance in results.get("instances", []):
            if instance["ignore_flag"]:
                instance.setdefault("mask", [])
        return super()._process_masks(results)
