import mmcv
import numpy as np
import torch
from mmcv.parallel import DataContainer as DC

from mmdet.utils import DATASETS


def draw(index, empty=False):
    """A picture, its boxes and their labels; 0 is the background."""
    random = np.random.RandomState(index)
    img = random.rand(30, 44, 3).astype(np.float32) * 0.2
    corners = random.randint(0, 16, (0 if empty else 2, 2))
    labels = np.arange(len(corners), dtype=np.int) + 1
    for (x, y), label in zip(corners, labels):
        img[y : y + 14, x : x + 14, label] = 1
    img = mmcv.impad(img, (32, 48), 0)
    boxes = np.hstack([corners, corners + 13]).astype(np.float32)
    return [torch.from_numpy(one) for one in (img.transpose(2, 0, 1), boxes, labels)]


@DATASETS.register_module
class SquaresDataset(object):
    CLASSES = ("green", "blue")

    def __init__(self, size, empty=(), test_mode=False):
        self.size, self.empty, self.test_mode = size, empty, test_mode

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        img, boxes, labels = draw(index, index in self.empty)
        meta = DC(dict(img_shape=(30, 44, 3)), cpu_only=True)
        if self.test_mode:
            return dict(img=[img], img_metas=[meta])
        return dict(
            img=DC(img, stack=True), img_metas=meta, gt_bboxes=DC(boxes), gt_labels=DC(labels)
        )

    def evaluate(self, results, logger=None):
        best = [max(boxes[:, 4].max(initial=0) for boxes in result) for result in results]
        return dict(best_score=float(np.mean(best)))
