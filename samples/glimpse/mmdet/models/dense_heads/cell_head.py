import torch
import torch.nn as nn
import torch.nn.functional as F
from mmcv.cnn import normal_init
from mmcv.ops import nms
from mmcv.runner import BaseModule, force_fp32

from ..builder import MODELS

STRIDE = 8


@MODELS.register_module()
class CellHead(BaseModule):
    """Scores each cell, and sizes the square that is centred in it."""

    def __init__(self, channels):
        super().__init__()
        self.fp16_enabled = False
        self.score = nn.Conv2d(channels, 1, 1)
        self.size = nn.Conv2d(channels, 1, 1)

    def init_weights(self):
        normal_init(self.score, std=0.1)
        normal_init(self.size, std=0.1, bias=1.0)

    @force_fp32(apply_to=('features', ))
    def loss(self, features, gt_bboxes):
        scores = self.score(features)[:, 0]
        wanted = torch.zeros_like(scores)
        errors = []
        for index, boxes in enumerate(gt_bboxes):
            for x1, y1, x2, y2 in boxes.tolist():
                row = int((y1 + y2) / 2) // STRIDE
                column = int((x1 + x2) / 2) // STRIDE
                wanted[index, row, column] = 1
                size = self.size(features)[index, 0, row, column]
                errors.append((size - (x2 - x1) / STRIDE)**2)
        return dict(
            loss_cls=F.binary_cross_entropy_with_logits(scores, wanted),
            loss_size=sum(errors, scores.new_zeros(())) / len(gt_bboxes))

    def get_bboxes(self, features, cfg):
        scores = self.score(features)[0, 0].sigmoid()
        half = self.size(features)[0, 0].abs().flatten() * STRIDE / 2
        cells = torch.ones_like(scores).nonzero().flip(1)
        centres = (cells + 0.5) * STRIDE
        boxes = torch.cat(
            [centres - half[:, None], centres + half[:, None]], dim=1)
        found, _ = nms(boxes, scores.flatten(), cfg.nms.iou_threshold)
        return [found[:cfg.max_per_img].cpu().numpy()]
