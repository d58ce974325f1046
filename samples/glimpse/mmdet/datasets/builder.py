from functools import partial

import numpy as np
from mmcv.parallel import collate
from mmcv.runner import get_dist_info
from mmcv.utils import Registry, build_from_cfg
from torch.utils.data import DataLoader, Sampler

DATASETS = Registry('dataset')


class GroupSampler(Sampler):
    """Batches hold only wide or only tall pictures."""

    def __init__(self, dataset, samples_per_gpu):
        self.flag = dataset.flag
        self.samples_per_gpu = samples_per_gpu
        self.rank, self.world_size = get_dist_info()
        self.epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __len__(self):
        return len(self.flag) // self.world_size

    def __iter__(self):
        order = np.random.RandomState(self.epoch).permutation(len(self.flag))
        grouped = order[np.argsort(self.flag[order], kind='stable')]
        batches = grouped.reshape(-1, self.samples_per_gpu)
        return iter(batches[self.rank::self.world_size].flatten().tolist())


def build_dataset(cfg, default_args=None):
    return build_from_cfg(cfg, DATASETS, default_args)


def build_dataloader(dataset, samples_per_gpu, workers_per_gpu, shuffle=True):
    rank, world_size = get_dist_info()
    if shuffle:
        sampler = GroupSampler(dataset, samples_per_gpu)
    else:
        sampler = range(rank, len(dataset), world_size)
    return DataLoader(
        dataset,
        batch_size=samples_per_gpu,
        sampler=sampler,
        num_workers=workers_per_gpu,
        collate_fn=partial(collate, samples_per_gpu=samples_per_gpu))
