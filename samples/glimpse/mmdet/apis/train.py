import torch
from mmcv.parallel import MMDataParallel, MMDistributedDataParallel
from mmcv.runner import (HOOKS, DistEvalHook, DistSamplerSeedHook, EvalHook,
                         Fp16OptimizerHook, OptimizerHook, build_optimizer,
                         build_runner)
from mmcv.utils import build_from_cfg

import mmdet.core  # noqa: F401
from mmdet.datasets import build_dataloader, build_dataset
from mmdet.utils import get_root_logger


def train_detector(model, datasets, cfg, distributed, timestamp, meta):
    logger = get_root_logger(log_level=cfg.log_level)
    loaders = [
        build_dataloader(one, cfg.data.samples_per_gpu,
                         cfg.data.workers_per_gpu) for one in datasets
    ]
    optimizer = build_optimizer(model, cfg.optimizer)

    # apex must see the model before the wrapper does
    if cfg.optimizer_config.get('use_fp16', False):
        from apex import amp
        model, optimizer = amp.initialize(model.cuda(), optimizer)

    if distributed:
        model = MMDistributedDataParallel(
            model.cuda(),
            device_ids=[torch.cuda.current_device()],
            broadcast_buffers=False,
            find_unused_parameters=cfg.get('find_unused_parameters', False))
    else:
        model = MMDataParallel(model, device_ids=[0])

    if 'runner' not in cfg:
        cfg.runner = dict(type='EpochBasedRunner', max_epochs=cfg.total_epochs)
    runner = build_runner(
        cfg.runner,
        default_args=dict(
            model=model,
            optimizer=optimizer,
            work_dir=cfg.work_dir,
            logger=logger,
            meta=meta))
    runner.timestamp = timestamp

    # choose who makes the update
    half = cfg.get('fp16', None)
    if half is not None:
        updater = Fp16OptimizerHook(
            **cfg.optimizer_config, **half, distributed=distributed)
    elif distributed and 'type' not in cfg.optimizer_config:
        updater = OptimizerHook(**cfg.optimizer_config)
    else:
        updater = cfg.optimizer_config

    runner.register_training_hooks(cfg.lr_config, updater,
                                   cfg.checkpoint_config, cfg.log_config)
    if distributed:
        runner.register_hook(DistSamplerSeedHook())

    val_size = cfg.data.val.pop('samples_per_gpu', 1)
    val_dataset = build_dataset(cfg.data.val, dict(test_mode=True))
    val_loader = build_dataloader(
        val_dataset, val_size, cfg.data.workers_per_gpu, shuffle=False)
    evaluation = cfg.get('evaluation', {})
    evaluation['by_epoch'] = cfg.runner['type'] != 'IterBasedRunner'
    eval_hook = DistEvalHook if distributed else EvalHook
    runner.register_hook(eval_hook(val_loader, **evaluation), priority='LOW')

    for hook_cfg in cfg.get('custom_hooks', []):
        runner.register_hook(build_from_cfg(hook_cfg, HOOKS))

    if cfg.resume_from:
        runner.resume(cfg.resume_from, map_location='cpu')
    elif cfg.load_from:
        runner.load_checkpoint(cfg.load_from)
    runner.run(loaders, cfg.workflow)
