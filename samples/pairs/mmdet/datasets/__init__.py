from collections import Sequence
from functools import partial

import numpy as np
import torch
from mmcv.parallel import DataContainer as DC
from mmcv.parallel import collate
from mmcv.runner import obj_from_dict
from torch.utils.data import DataLoader, DistributedSampler

from mmdet import datasets


class PairsDataset(Sequence):
    CLASSES = ('red is left', 'green is left')

    def __init__(self, size, test_mode=False):
        self.size, self.test_mode = size, test_mode

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        lefts = np.random.RandomState(index).choice(12, 2, replace=False)
        img = np.zeros((3, 16, 16), dtype=np.float)
        for channel, left in enumerate(lefts):
            img[channel, 6:10, left:left + 4] = 1
        img = torch.from_numpy(img).float()
        meta = DC(dict(index=index), cpu_only=True)
        if self.test_mode:
            return dict(img=[img], img_meta=[meta])
        label = torch.tensor([1 + int(lefts[1] < lefts[0])])
        return dict(img=DC(img, stack=True), img_meta=meta, gt_labels=DC(label))


def build_dataset(cfg):
    return obj_from_dict(cfg, datasets)


def build_dataloader(dataset, imgs_per_gpu, workers_per_gpu, num_gpus=1, dist=True):
    return DataLoader(
        dataset,
        batch_size=imgs_per_gpu * num_gpus,
        sampler=DistributedSampler(dataset) if dist else None,
        num_workers=workers_per_gpu,
        collate_fn=partial(collate, samples_per_gpu=imgs_per_gpu))
