import torch.nn.functional as F
from torch import nn

from mmdet.ops import OffsetPool, RoIAlign
from mmdet.utils import MODELS


@MODELS.register_module
class TwinHead(nn.Module):
    def __init__(self, in_channels, num_classes):
        super(TwinHead, self).__init__()
        self.align = RoIAlign(3, 0.25)
        self.offset_pool = OffsetPool(in_channels, 3, 0.25)
        self.fc_cls = nn.Linear(in_channels * 9, num_classes)
        self.fc_reg = nn.Linear(in_channels * 9, 4)

    def forward(self, features, rois):
        pooled = self.align(features, rois).flatten(1)
        moved = self.offset_pool(features, rois, pooled).flatten(1)
        return self.fc_cls(pooled), self.fc_reg(moved)

    def loss(self, scores, shifts, labels, targets):
        losses = dict(loss_cls=F.cross_entropy(scores, labels))
        pos_inds = labels > 0
        if pos_inds.any():
            losses["loss_bbox"] = F.smooth_l1_loss(shifts[pos_inds], targets[pos_inds])
        return losses
