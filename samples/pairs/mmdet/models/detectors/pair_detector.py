import torch
import torch.nn as nn

from mmdet.ops import sigmoid_focal_loss
from .base import BaseDetector


class PairDetector(BaseDetector):

    def __init__(self, channels, train_cfg=None, test_cfg=None):
        super(PairDetector, self).__init__()
        self.backbone = nn.Conv2d(3, channels, 4, 4)
        self.rel_head = nn.Linear(channels * 16, 2)
        # how often each relation occurs; only read when testing
        self.frequencies = nn.Embedding(1, 2)
        self.train_cfg, self.test_cfg = train_cfg, test_cfg

    def scores(self, img):
        return self.rel_head(self.backbone(img).relu().flatten(1))

    def forward_train(self, img, img_meta, gt_labels):
        labels = torch.cat(gt_labels).cuda(async=True)
        loss = sigmoid_focal_loss(self.scores(img), labels, self.train_cfg.gamma, 0.25)
        return dict(loss_rel=loss)

    def simple_test(self, img, img_meta, rescale=False):
        scores = (self.scores(img) + self.frequencies.weight).sigmoid()
        return scores[0].cpu().numpy()
