from functools import partial

from mmcv.parallel import collate
from torch.utils.data import DataLoader, DistributedSampler

from mmdet.utils import DATASETS


def build_dataset(cfg, default_args=None):
    return DATASETS.build(cfg, **(default_args or {}))


def build_dataloader(dataset, imgs_per_gpu, workers_per_gpu, num_gpus=1, dist=True):
    return DataLoader(
        dataset,
        batch_size=imgs_per_gpu * (1 if dist else num_gpus),
        sampler=DistributedSampler(dataset, shuffle=False) if dist else None,
        num_workers=workers_per_gpu,
        collate_fn=partial(collate, samples_per_gpu=imgs_per_gpu),
    )
