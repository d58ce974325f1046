import torch

from mmdet.ops import nms
from mmdet.utils import MODELS
from .base import BaseDetector


def grid_rois(images, device="cuda"):
    """Boxes of 16 pixels, every 8."""
    rois = [
        [image, x, y, x + 15, y + 15]
        for image in range(images)
        for y in range(0, 17, 8)
        for x in range(0, 33, 8)
    ]
    return torch.tensor(rois, dtype=torch.float32, device=device)


def overlaps(boxes, box):
    sides = torch.min(boxes[:, 2:], box[2:]) - torch.max(boxes[:, :2], box[:2]) + 1
    shared = sides.clamp(min=0).prod(1)
    return shared / (16 * 16 + (box[2:] - box[:2] + 1).prod() - shared)


@MODELS.register_module
class TwinRCNN(BaseDetector):
    def __init__(self, backbone, bbox_head, train_cfg=None, test_cfg=None):
        super(TwinRCNN, self).__init__()
        self.backbone = MODELS.build(backbone)
        self.bbox_head = MODELS.build(bbox_head)
        self.train_cfg, self.test_cfg = train_cfg, test_cfg

    def forward_train(self, img, img_metas, gt_bboxes, gt_labels):
        features = self.backbone(img)
        rois = grid_rois(len(img))
        labels = torch.zeros(len(rois)).long().cuda()
        targets = rois.new_zeros(len(rois), 4)
        for image, boxes in enumerate(gt_bboxes):
            for box, label in zip(boxes, gt_labels[image]):
                near = overlaps(rois[:, 1:], box) > self.train_cfg.pos_iou_thr
                near &= rois[:, 0] == image
                labels[near] = label
                targets[near] = (box - rois[near, 1:]) / 16
        return self.bbox_head.loss(*self.bbox_head(features, rois), labels, targets)

    def simple_test(self, img, img_metas, rescale=False):
        features = self.backbone(img)
        rois = grid_rois(1)
        scores, shifts = self.bbox_head(features, rois)
        result = []
        for score in scores.softmax(1).t()[1:]:
            dets = torch.cat([rois[:, 1:] + shifts * 16, score[:, None]], 1)
            dets, _ = nms(dets[score > self.test_cfg.score_thr], self.test_cfg.nms.iou_thr)
            result.append(dets.cpu().numpy())
        return result
