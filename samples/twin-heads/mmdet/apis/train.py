import logging
from collections import OrderedDict

import torch
import torch.distributed as dist
from mmcv.parallel import MMDataParallel, MMDistributedDataParallel
from mmcv.runner import DistSamplerSeedHook, Runner, obj_from_dict

from mmdet.core import DistOptimizerHook, EvalHook
from mmdet.datasets import build_dataloader, build_dataset


def parse_losses(losses):
    log_vars = OrderedDict((name, value.mean()) for name, value in losses.items())
    total = log_vars["loss"] = sum(log_vars.values())
    for name, value in log_vars.items():
        value = value.detach().clone()
        if dist.is_initialized():
            dist.all_reduce(value.div_(dist.get_world_size()))
        log_vars[name] = value.item()
    return total, log_vars


def batch_processor(model, data, train_mode):
    total, log_vars = parse_losses(model(**data))
    return dict(loss=total, log_vars=log_vars, num_samples=len(data["img"].data))


def train_detector(model, datasets, cfg, distributed=False, validate=False):
    logger = logging.getLogger("mmdet")
    data_loaders = [
        build_dataloader(
            ds, cfg.data.imgs_per_gpu, cfg.data.workers_per_gpu, dist=distributed
        )
        for ds in datasets
    ]

    if distributed:
        model = MMDistributedDataParallel(
            model.cuda(),
            device_ids=[torch.cuda.current_device()],
            broadcast_buffers=False,
        )
    else:
        model = MMDataParallel(model.cuda(0), device_ids=[0])

    optimizer = obj_from_dict(cfg.optimizer, torch.optim, dict(params=model.parameters()))
    runner = Runner(model, batch_processor, optimizer, cfg.work_dir, logger=logger)

    if distributed:
        optimizer_config = DistOptimizerHook(**cfg.optimizer_config)
    else:
        optimizer_config = cfg.optimizer_config
    runner.register_training_hooks(
        cfg.lr_config, optimizer_config, cfg.checkpoint_config, cfg.log_config
    )
    if distributed:
        runner.register_hook(DistSamplerSeedHook())
    if validate:
        val_dataset = build_dataset(cfg.data.val, dict(test_mode=True))
        val_dataloader = build_dataloader(val_dataset, 1, 0, dist=False)
        runner.register_hook(EvalHook(val_dataloader, **cfg.evaluation))

    if cfg.resume_from:
        runner.resume(cfg.resume_from)
    elif cfg.load_from:
        runner.load_checkpoint(cfg.load_from)
    runner.run(data_loaders, cfg.workflow, cfg.total_epochs)
