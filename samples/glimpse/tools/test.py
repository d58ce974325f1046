import argparse

import mmcv
from mmcv.engine import single_gpu_test
from mmcv.parallel import MMDataParallel
from mmcv.runner import load_checkpoint, wrap_fp16_model

from mmdet.datasets import build_dataloader, build_dataset
from mmdet.models import build_detector


def main(argv=None):
    parser = argparse.ArgumentParser(description='Test Glimpse')
    parser.add_argument('config')
    parser.add_argument('checkpoint')
    parser.add_argument('--out', help='write the detections to this file')
    args = parser.parse_args(argv)

    cfg = mmcv.Config.fromfile(args.config)
    cfg.data.test.test_mode = True
    dataset = build_dataset(cfg.data.test)
    loader = build_dataloader(
        dataset, 1, cfg.data.workers_per_gpu, shuffle=False)
    model = build_detector(cfg.model, test_cfg=cfg.get('test_cfg'))
    if cfg.get('fp16', None) is not None:
        wrap_fp16_model(model)
    load_checkpoint(model, args.checkpoint, map_location='cpu', strict=True)

    results = single_gpu_test(MMDataParallel(model, device_ids=[0]), loader)
    if args.out:
        mmcv.dump(results, args.out)
    print(dataset.evaluate(results, metric=cfg.evaluation.metric))


if __name__ == '__main__':
    main()
