import argparse
import os.path as osp
import time

import mmcv
import torch
from mmcv import Config, DictAction
from mmcv.runner import init_dist

from mmdet import __version__
from mmdet.apis import train_detector
from mmdet.datasets import build_dataset
from mmdet.models import build_detector
from mmdet.utils import get_root_logger


def main(argv=None):
    parser = argparse.ArgumentParser(description='Train Glimpse')
    parser.add_argument('config')
    parser.add_argument('--work-dir')
    parser.add_argument('--resume-from')
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--cfg-options', nargs='+', action=DictAction)
    parser.add_argument('--launcher', default='none')
    parser.add_argument('--local_rank', type=int, default=0)
    args = parser.parse_args(argv)

    cfg = Config.fromfile(args.config)
    if args.cfg_options is not None:
        cfg.merge_from_dict(args.cfg_options)
    name = osp.splitext(osp.basename(args.config))[0]
    cfg.work_dir = args.work_dir or osp.join('work_dirs', name)
    if args.resume_from is not None:
        cfg.resume_from = args.resume_from
    distributed = args.launcher != 'none'
    if distributed:
        init_dist(args.launcher, **cfg.dist_params)

    mmcv.mkdir_or_exist(cfg.work_dir)
    timestamp = time.strftime('%Y%m%d_%H%M%S')
    get_root_logger(osp.join(cfg.work_dir, f'{timestamp}.log'), cfg.log_level)

    torch.manual_seed(args.seed)
    model = build_detector(
        cfg.model,
        train_cfg=cfg.get('train_cfg'),
        test_cfg=cfg.get('test_cfg'))
    model.init_weights()

    datasets = [build_dataset(cfg.data.train)]
    if len(cfg.workflow) == 2:
        datasets.append(build_dataset(dict(cfg.data.train, seed=1000)))
    model.CLASSES = datasets[0].CLASSES
    if cfg.checkpoint_config is not None:
        cfg.checkpoint_config.meta = dict(mmdet_version=__version__)
    meta = dict(config=cfg.pretty_text, seed=args.seed)
    train_detector(model, datasets, cfg, distributed, timestamp, meta)


if __name__ == '__main__':
    main()
