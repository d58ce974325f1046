import argparse

import torch
from mmcv import Config

from mmdet.apis import init_dist, train_detector
from mmdet.datasets import build_dataset
from mmdet.models import build_detector


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument('config')
    parser.add_argument('--work_dir')
    parser.add_argument('--resume_from')
    parser.add_argument('--validate', action='store_true')
    parser.add_argument('--gpus', type=int, default=1)
    parser.add_argument('--launcher', choices=['none', 'pytorch'], default='none')
    parser.add_argument('--local_rank', type=int, default=0)
    args = parser.parse_args()

    cfg = Config.fromfile(args.config)
    if args.work_dir is not None:
        cfg.work_dir = args.work_dir
    if args.resume_from is not None:
        cfg.resume_from = args.resume_from
    cfg.gpus = args.gpus
    distributed = args.launcher != 'none'
    if distributed:
        init_dist(args.launcher, **cfg.dist_params)
    torch.manual_seed(0)

    model = build_detector(
        cfg.model, train_cfg=cfg.train_cfg, test_cfg=cfg.test_cfg)
    dataset = build_dataset(cfg.data.train)
    train_detector(model, dataset, cfg, distributed, args.validate)


if __name__ == '__main__':
    main()
