"""Where a fork's training keys go. The codemods for configs and for code both follow this."""

from migrate.api import Context

SPLITS = ("train", "val", "test")
LOADER_NAMES = {"samples_per_gpu": "batch_size", "workers_per_gpu": "num_workers"}

MOVED = {
    "data.samples_per_gpu": "train_dataloader.batch_size",
    "data.workers_per_gpu": "train_dataloader.num_workers",
    "data.persistent_workers": "train_dataloader.persistent_workers",
    "optimizer": "optim_wrapper.optimizer",
    "optimizer.paramwise_cfg": "optim_wrapper.paramwise_cfg",
    "optimizer.constructor": "optim_wrapper.constructor",
    "optimizer_config.grad_clip": "optim_wrapper.clip_grad",
    "total_epochs": "train_cfg.max_epochs",
    "runner.max_epochs": "train_cfg.max_epochs",
    "runner.max_iters": "train_cfg.max_iters",
    "evaluation": "val_evaluator",
    "evaluation.interval": "train_cfg.val_interval",
    "checkpoint_config": "default_hooks.checkpoint",
    "log_config.interval": "default_hooks.logger.interval",
    "dist_params": "env_cfg.dist_cfg",
    "cudnn_benchmark": "env_cfg.cudnn_benchmark",
}
for _split in SPLITS:
    _loader = f"{_split}_dataloader"
    MOVED[f"data.{_split}"] = f"{_loader}.dataset"
    MOVED[f"data.{_split}.samples_per_gpu"] = f"{_loader}.batch_size"
    MOVED[f"data.{_loader}"] = _loader
    MOVED |= {f"data.{_loader}.{old}": f"{_loader}.{new}" for old, new in LOADER_NAMES.items()}

VIEWS = {
    "optimizer": "optimizer_options",
    "optimizer_config": "update_options",
    "fp16": "amp_options",
    "evaluation": "evaluation_options",
    "workflow": "phases",
    "runner.type": "runner_name",
    "data": "dataset_sections",
}
"""Sections that were split up, each with the function in the support module `settings` that
gathers the parts for code that takes the section whole."""

REPLACED = {
    "data": "train_dataloader, val_dataloader and test_dataloader",
    "optimizer_config": "optim_wrapper",
    "fp16": "optim_wrapper.type",
    "lr_config": "param_scheduler",
    "momentum_config": "param_scheduler",
    "log_config": "default_hooks.logger and visualizer",
    "runner": "train_cfg",
    "workflow": "val_loss_interval",
    "evaluation": "val_evaluator and train_cfg.val_interval",
}


def own_data_section(context: Context) -> str:
    """Where keys go that the authors added to `data`.

    They belong with the training loader, unless the code hands that section whole to torch.
    """
    takes_whole = context.code_paths(".get('train_dataloader'", '.get("train_dataloader"')
    passed_on = [p for p in context.code_paths("loader_options(") if "/compat/" not in p]
    return "data_options" if takes_whole or passed_on else "train_dataloader"
