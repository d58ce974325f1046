"""Two steps of distributed training without a runner: torchrun own_loop.py CONFIG."""
import sys

import torch
from mmcv import Config
from mmcv.parallel import MMDistributedDataParallel
from mmcv.runner import build_optimizer, init_dist
from mmdet.datasets import build_dataloader, build_dataset
from mmdet.models import build_detector

if __name__ == '__main__':
    cfg = Config.fromfile(sys.argv[-1])
    init_dist('pytorch', **cfg.dist_params)
    loader = build_dataloader(build_dataset(cfg.data.train), 1, 0, seed=0)
    model = build_detector(cfg.model)
    model.init_weights()
    model = MMDistributedDataParallel(model.cuda(), device_ids=[torch.cuda.current_device()])
    optimizer = build_optimizer(model, cfg.optimizer)
    loader.sampler.set_epoch(0)
    for batch in loader:
        outputs = model.train_step(batch, optimizer)
        optimizer.zero_grad()
        outputs['loss'].backward()
        optimizer.step()
    total = sum(float(weight.sum()) for weight in model.parameters())
    sys.stdout.write(f"loss {outputs['log_vars']['loss']:.5f} weights {total:.5f}\n")
