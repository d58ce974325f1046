"""mmdet 1.x's function that prints COCO's scores of result files."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def coco_eval(
    result_files: str | dict[str, str],
    result_types: Sequence[str],
    coco: Any,
    max_dets: Sequence[int] = (100, 300, 1000),
    classwise: bool = False,
) -> None:
    truth = COCO(coco) if isinstance(coco, (str, Path)) else coco
    for kind in result_types:
        found = truth.loadRes(result_files if isinstance(result_files, str) else result_files[kind])
        scoring = COCOeval(truth, found, "bbox" if kind == "proposal" else kind)
        if kind == "proposal":
            scoring.params.useCats, scoring.params.maxDets = 0, list(max_dets)
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
        for index, category in enumerate(scoring.params.catIds if classwise else ()):
            precision = scoring.eval["precision"][:, :, index, 0, -1]
            print(f"{truth.cats[category]['name']}: {100 * precision[precision > -1].mean():.3f}")
