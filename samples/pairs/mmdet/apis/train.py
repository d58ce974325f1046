import torch
from mmcv.parallel import MMDataParallel, MMDistributedDataParallel
from mmcv.runner import DistSamplerSeedHook, Runner, obj_from_dict

from mmdet.core import DistEvalHook, DistOptimizerHook
from mmdet.datasets import build_dataloader


def batch_processor(model, data, train_mode):
    losses = model(**data)
    # relations are rare, so their loss counts double
    loss = 2 * losses['loss_rel'].mean()
    log_vars = dict(loss=loss.item())
    return dict(loss=loss, log_vars=log_vars, num_samples=len(data['img'].data))


def build_optimizer(model, optimizer_cfg, freeze_backbone=False):
    for name, parameter in model.named_parameters():
        if freeze_backbone and 'backbone' in name:
            parameter.requires_grad = False
    return obj_from_dict(optimizer_cfg, torch.optim, dict(params=model.parameters()))


def train_detector(model, dataset, cfg, distributed=False, validate=False):
    if distributed:
        _dist_train(model, dataset, cfg, validate)
    else:
        _non_dist_train(model, dataset, cfg)


def _dist_train(model, dataset, cfg, validate):
    data_loaders = [
        build_dataloader(dataset, cfg.data.imgs_per_gpu, cfg.data.workers_per_gpu)
    ]
    model = MMDistributedDataParallel(model.cuda())
    # only distributed runs freeze
    optimizer = build_optimizer(model, cfg.optimizer, cfg.freeze_backbone)
    runner = Runner(model, batch_processor, optimizer, cfg.work_dir,
                    cfg.log_level)
    optimizer_config = DistOptimizerHook(**cfg.optimizer_config)
    runner.register_training_hooks(cfg.lr_config, optimizer_config,
                                   cfg.checkpoint_config, cfg.log_config)
    runner.register_hook(DistSamplerSeedHook())
    if validate:
        runner.register_hook(DistEvalHook(cfg.data.val))
    if cfg.resume_from:
        runner.resume(cfg.resume_from)
    elif cfg.load_from:
        runner.load_checkpoint(cfg.load_from)
    runner.run(data_loaders, cfg.workflow, cfg.total_epochs)


def _non_dist_train(model, dataset, cfg):
    data_loaders = [
        build_dataloader(
            dataset, cfg.data.imgs_per_gpu, cfg.data.workers_per_gpu, dist=False)
    ]
    model = MMDataParallel(model, device_ids=range(cfg.gpus)).cuda()
    optimizer = build_optimizer(model, cfg.optimizer)
    runner = Runner(model, batch_processor, optimizer, cfg.work_dir,
                    cfg.log_level)
    runner.register_training_hooks(cfg.lr_config, cfg.optimizer_config,
                                   cfg.checkpoint_config, cfg.log_config)
    if cfg.resume_from:
        runner.resume(cfg.resume_from)
    elif cfg.load_from:
        runner.load_checkpoint(cfg.load_from)
    runner.run(data_loaders, cfg.workflow, cfg.total_epochs)
