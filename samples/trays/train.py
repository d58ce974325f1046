"""Train a config. With --freeze-neck, only the backbone and the head learn."""
import argparse

from mmcv import Config, DictAction, mkdir_or_exist
from mmdet.apis import set_random_seed, train_detector
from mmdet.datasets import build_dataset
from mmdet.models import build_detector


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config')
    parser.add_argument('--seed', type=int, default=0)
    parser.add_argument('--resume-from')
    parser.add_argument('--freeze-neck', action='store_true')
    parser.add_argument('--cfg-options', nargs='+', action=DictAction, default={})
    args = parser.parse_args()

    cfg = Config.fromfile(args.config)
    cfg.merge_from_dict(args.cfg_options)
    if args.resume_from:
        cfg.resume_from = args.resume_from
    cfg.seed, cfg.gpu_ids, cfg.device = args.seed, [0], 'cpu'
    mkdir_or_exist(cfg.work_dir)
    set_random_seed(args.seed)

    model = build_detector(cfg.model)
    model.init_weights()
    model.neck.requires_grad_(not args.freeze_neck)
    dataset = build_dataset(cfg.data.train)
    model.CLASSES = dataset.CLASSES
    train_detector(model, dataset, cfg, validate=True)


if __name__ == '__main__':
    main()
