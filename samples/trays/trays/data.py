import mmcv
import numpy as np
import torch
from mmcv.parallel import DataContainer
from mmdet.datasets import DATASETS, PIPELINES, CustomDataset


@DATASETS.register_module()
class TrayDataset(CustomDataset):
    """One line an image: file, width, height, then name:x1,y1,x2,y2. A pile is ignored."""

    CLASSES = ('bolt', 'nut')

    def load_annotations(self, ann_file):
        return [self.parse(*line.split()) for line in mmcv.list_from_file(ann_file)]

    def parse(self, filename, width, height, *items):
        names = np.array([item.split(':')[0] for item in items])
        boxes = np.array([item.split(':')[1].split(',') for item in items], np.float32)
        known = names != 'pile'
        ann = dict(
            bboxes=boxes[known],
            labels=np.array([self.CLASSES.index(name) for name in names[known]]),
            bboxes_ignore=boxes[~known],
            labels_ignore=np.zeros((~known).sum(), np.int64))
        return dict(filename=filename, width=int(width), height=int(height), ann=ann)

    def evaluate(self, results, metric='mAP', logger=None, sure=0.5):
        scores = super().evaluate(results, metric, logger, iou_thr=0.1)
        scores['nuts'] = sum(int((result[1][:, 4] > sure).sum()) for result in results)
        return scores


@PIPELINES.register_module()
class Slide:
    """Move everything to the right, and drop the objects that touch the edge then."""

    def __init__(self, pixels):
        self.pixels = pixels

    def __call__(self, results):
        _, width, _ = results['img_shape']
        results['img'] = np.roll(results['img'], self.pixels, axis=1)
        for key in results['bbox_fields']:
            results[key][:, 0::2] += self.pixels
        inside = results['gt_bboxes'][:, 2] < width
        results['gt_bboxes'] = results['gt_bboxes'][inside]
        results['gt_labels'] = results['gt_labels'][inside]
        return results


@PIPELINES.register_module()
class WeighByBrightness:

    def __call__(self, results):
        weight = torch.tensor([float(results['img'].mean()) / 50])
        results['frame_weight'] = DataContainer(weight)
        return results
