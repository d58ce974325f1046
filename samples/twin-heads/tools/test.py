import argparse

import mmcv
from mmcv.parallel import MMDataParallel
from mmcv.runner import load_checkpoint

from mmdet.apis import single_gpu_test
from mmdet.datasets import build_dataloader, build_dataset
from mmdet.models import build_detector


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("checkpoint")
    args = parser.parse_args()

    cfg = mmcv.Config.fromfile(args.config)
    cfg.data.test.test_mode = True
    dataset = build_dataset(cfg.data.test)
    data_loader = build_dataloader(dataset, 1, cfg.data.workers_per_gpu, dist=False)
    model = build_detector(cfg.model, train_cfg=None, test_cfg=cfg.test_cfg)
    load_checkpoint(model, args.checkpoint, map_location="cpu", strict=True)
    results = single_gpu_test(MMDataParallel(model, device_ids=[0]), data_loader)
    print(dataset.evaluate(results))


if __name__ == "__main__":
    main()
