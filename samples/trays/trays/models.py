import torch
from mmcv.runner import auto_fp16, force_fp32, load_checkpoint
from mmdet.models import RetinaNet
from mmdet.models.builder import BACKBONES, DETECTORS, LOSSES
from mmdet.models.losses.utils import weight_reduce_loss
from mmdet.utils import get_root_logger
from torch import nn


@BACKBONES.register_module()
class CSPNeXt(nn.Module):
    """Two strided convolutions. mmdet 3 has another backbone of this name."""

    def __init__(self, width, pretrained=None):
        super().__init__()
        self.pretrained = pretrained
        self.fp16_enabled = False
        self.stages = nn.ModuleList(
            [nn.Conv2d(3, width, 8, stride=8), nn.Conv2d(width, width, 2, stride=2)])

    def init_weights(self):
        if self.pretrained:
            load_checkpoint(self, self.pretrained, logger=get_root_logger())

    @auto_fp16()
    def forward(self, x):
        fine = self.stages[0](x).relu()
        return fine, self.stages[1](fine).relu()


@LOSSES.register_module()
class LogCoshLoss(nn.Module):

    def __init__(self):
        super().__init__()
        self.fp16_enabled = False

    @force_fp32(apply_to=('pred', ))
    def forward(self, pred, target, weight=None, avg_factor=None):
        return weight_reduce_loss((pred - target).cosh().log(), weight, 'mean', avg_factor)


@DETECTORS.register_module()
class WeightedRetinaNet(RetinaNet):

    def forward_train(self, img, img_metas, gt_bboxes, gt_labels, frame_weight):
        """Dark frames, and enlarged ones, count for less."""
        losses = super().forward_train(img, img_metas, gt_bboxes, gt_labels)
        scale = torch.cat(frame_weight).mean() / float(img_metas[0]['scale_factor'][3])
        return {name: [scale * part for part in parts] for name, parts in losses.items()}
