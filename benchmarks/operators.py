"""Time and peak memory of mmcv's operators, and of training steps, on the CPU.

Run it with each interpreter that is to be compared. Every case gets a forked process on one thread.
The time is the least of three runs, in CPU seconds; the memory is the peak that they add.
"""

import os
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mmdet
import torch
from mmcv import ops
from mmdet.registry import MODELS
from mmdet.testing import demo_mm_inputs
from mmdet.utils import register_all_modules
from mmengine import Config
from mmengine.optim import OptimWrapper

REPEATS = 3
MODELS_BY_CASE = {
    "Faster R-CNN": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "Faster R-CNN, deformable": "dcn/faster-rcnn_r50-dconv-c3-c5_fpn_1x_coco.py",
}


def training_step(config: str) -> Callable[[], Any]:
    register_all_modules()
    path = Path(mmdet.__file__).parent / ".mim/configs" / config
    model = MODELS.build(Config.fromfile(path).model)
    optimizer = OptimWrapper(torch.optim.SGD(model.parameters(), lr=0))
    data = demo_mm_inputs(1, [[3, 320, 416]], [5], num_classes=80)
    return lambda: model.train_step(data, optimizer)


def operators() -> dict[str, Callable[[], Any]]:
    features = torch.randn(2, 128, 50, 64, requires_grad=True)
    corners, sides = torch.rand(4000, 2) * 700, torch.rand(4000, 2) * 200 + 8
    boxes, scores = torch.cat([corners, corners + sides], 1), torch.rand(4000)
    turned = torch.cat([corners, sides, torch.rand(4000, 1) * 3], 1)
    rois, turned_rois = (torch.cat([torch.zeros(512, 1), one[:512]], 1) for one in (boxes, turned))
    convolution = ops.DeformConv2dPack(128, 128, 3, padding=1)
    modulated = ops.ModulatedDeformConv2dPack(128, 128, 3, padding=1)
    return {
        "NMS": lambda: ops.nms(boxes, scores, 0.5),
        "soft NMS": lambda: ops.soft_nms(boxes, scores),
        "RoIAlign": lambda: ops.roi_align(features, rois, 7, 1 / 16).sum().backward(),
        "deformable convolution": lambda: convolution(features).sum().backward(),
        "modulated convolution": lambda: modulated(features).sum().backward(),
        "rotated IoU": lambda: ops.box_iou_rotated(turned[:100], turned),
        "rotated NMS": lambda: ops.nms_rotated(turned, scores, 0.1),
        "rotated RoIAlign": lambda: (
            ops.roi_align_rotated(features, turned_rois, 7, 1 / 16, 2).sum().backward()
        ),
    }


def megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(case: str) -> None:
    torch.manual_seed(0)
    run = training_step(MODELS_BY_CASE[case]) if case in MODELS_BY_CASE else operators()[case]
    before, times = megabytes(), []
    for _ in range(REPEATS):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    print(f"{case:<28}{min(times):8.3f} s {megabytes() - before:6.0f} MB", flush=True)


def main() -> None:
    torch.set_num_threads(1)
    print(
        f"torch {torch.__version__}, kernels compiled by: {ops.get_compiler_version()}", flush=True
    )
    for case in (*operators(), *MODELS_BY_CASE):
        if os.fork() == 0:
            measure(case)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main()
