"""mmdet 3's inference API, for scripts that read a result as one array a class."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import mmcv
from mmdet import apis
from mmdet.structures import DetDataSample
from mmdet.visualization import DetLocalVisualizer
from mmengine import Config

from .results import add_result, results_by_class


def skip_pretrained(model: dict[str, Any]) -> None:
    """Edit a model's config so that it fetches no weights that a checkpoint will replace."""
    for part in (model, model.get("backbone") or {}):
        if "pretrained" in part:
            part["pretrained"] = None
        if part is not model and "init_cfg" in part:
            part["init_cfg"] = None


def init_detector(
    config: Any, checkpoint: Any = None, device: Any = "cuda:0", cfg_options: Any = None
) -> Any:
    """mmdet 3's, whose third argument is a palette, and which only skips ``init_cfg``."""
    config = Config.fromfile(config) if isinstance(config, (str, Path)) else copy.deepcopy(config)
    config.merge_from_dict(cfg_options or {})
    skip_pretrained(config.model)
    return apis.init_detector(config, checkpoint, device=device)


def inference_detector(model: Any, imgs: Any) -> Any:
    """The detections in an image, or in each of a list of images."""
    found = apis.inference_detector(model, imgs)
    return (
        results_by_class(model, found)
        if isinstance(found, list)
        else results_by_class(model, [found])[0]
    )


async def async_inference_detector(model: Any, imgs: Any) -> Any:
    return inference_detector(model, imgs if isinstance(imgs, (list, tuple)) else [imgs])


def show_result(
    model: Any,
    img: Any,
    result: Any,
    score_thr: float = 0.3,
    bbox_color: Any = None,
    text_color: Any = (200, 200, 200),
    mask_color: Any = None,
    thickness: int = 2,
    font_size: int | None = None,
    win_name: str = "",
    show: bool = False,
    wait_time: float = 0,
    out_file: Any = None,
) -> Any:
    """Draw a result, and return the BGR picture. The visualizer sizes labels by their box."""
    image = mmcv.imread(img)[..., ::-1]
    sample = add_result(DetDataSample(metainfo=dict(ori_shape=image.shape[:2])), result)
    painter = DetLocalVisualizer(
        bbox_color=_rgb(bbox_color),
        text_color=_rgb(text_color),
        mask_color=_rgb(mask_color),
        line_width=thickness,
    )
    painter.dataset_meta = model.dataset_meta
    painter.add_datasample(win_name, image, sample, draw_gt=False, pred_score_thr=score_thr)
    picture = painter.get_image()[..., ::-1].copy()
    if out_file is not None:
        mmcv.imwrite(picture, str(out_file))
    elif show:  # the visualizer's own window waits for a key even where there is no screen
        plt.figure(win_name or "result", clear=True)
        plt.imshow(picture[..., ::-1])
        plt.axis("off")
        plt.pause(wait_time) if wait_time else plt.show()
    return picture


def show_result_pyplot(
    model: Any,
    img: Any,
    result: Any,
    score_thr: float = 0.3,
    title: str = "result",
    wait_time: float = 0,
    palette: Any = None,
    out_file: Any = None,
    **_figure: Any,
) -> None:
    window = dict(win_name=title, show=True, wait_time=wait_time, out_file=out_file)
    colors: dict[str, Any] = dict(bbox_color=palette, mask_color=palette, **window)
    show_result(getattr(model, "module", model), img, result, score_thr, **colors)


def _rgb(color: Any) -> Any:
    return color[::-1] if isinstance(color, tuple) else color
