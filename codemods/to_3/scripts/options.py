"""What becomes of a `--cfg-options` item, for configs over stock mmdet 3."""

import re

_SPLIT = r"data\.(train|val|test)((?:\.dataset)*)"
#: The start of an old `key=value`, and the items that replace it. `\g<v>` is the rest.
RULES: dict[str, tuple[str, ...]] = {
    r"data\.(?:samples|imgs)_per_gpu=": ("train_dataloader.batch_size=",),
    r"data\.workers_per_gpu=": (
        *(f"{split}_dataloader.num_workers=" for split in ("train", "val", "test")),
    ),
    r"data\.(train|val|test)(?:_dataloader)?\.samples_per_gpu=": (r"\1_dataloader.batch_size=",),
    r"data\.(train|val|test)_dataloader\.workers_per_gpu=": (r"\1_dataloader.num_workers=",),
    r"data\.(val|test)\.ann_file=": (r"\1_dataloader.dataset.ann_file=", r"\1_evaluator.ann_file="),
    rf"{_SPLIT}\.img_prefix=": (r"\1_dataloader.dataset\2.data_prefix.img=",),
    rf"{_SPLIT}\.seg_prefix=": (r"\1_dataloader.dataset\2.data_prefix.seg=",),
    rf"{_SPLIT}\.classes=": (r"\1_dataloader.dataset\2.metainfo.classes=",),
    rf"{_SPLIT}\.filter_empty_gt=": (r"\1_dataloader.dataset\2.filter_cfg.filter_empty_gt=",),
    rf"{_SPLIT}\.(?!pipeline)": (r"\1_dataloader.dataset\2.",),
    r"optimizer\.(paramwise_cfg|constructor)": (r"optim_wrapper.\1",),
    r"optimizer\.": ("optim_wrapper.optimizer.",),
    r"optimizer_config\.grad_clip": ("optim_wrapper.clip_grad",),
    r"optimizer_config\.cumulative_iters=": ("optim_wrapper.accumulative_counts=",),
    r"(?:total_epochs|runner\.max_epochs)=": ("train_cfg.max_epochs=",),
    r"runner\.max_iters=": ("train_cfg.max_iters=",),
    r"evaluation\.interval=": ("train_cfg.val_interval=",),
    r"evaluation\.(metric|classwise)=": (r"val_evaluator.\1=",),
    r"checkpoint_config\.": ("default_hooks.checkpoint.",),
    r"log_config\.interval=": ("default_hooks.logger.interval=",),
    r"dist_params\.": ("env_cfg.dist_cfg.",),
    r"cudnn_benchmark=": ("env_cfg.cudnn_benchmark=",),
    r"seed=": ("randomness.seed=",),
    r"auto_resume=": ("resume=",),
    r"resume_from=(?!None)": ("load_from=",),
}
#: Sections that 3.x accepts and ignores, each with where to look instead.
UNREAD = {
    "data": "the *_dataloader sections; pipeline steps have new names and places",
    "lr_config": "param_scheduler",
    "momentum_config": "param_scheduler",
    "optimizer_config": "optim_wrapper",
    "fp16": "--amp",
    "runner": "train_cfg",
    "evaluation": "val_evaluator and default_hooks.checkpoint",
    "log_config": "default_hooks.logger and visualizer",
    "workflow": "train_cfg.val_interval",
    "model.pretrained": "model.backbone.init_cfg.checkpoint",
}


def converted(item: str, for_own_script: bool = False) -> list[str] | None:
    """The items that do what `item` did; None if no key does. Quotes around it are kept."""
    quote = item[0] if item[:1] in "'\"" else ""
    text = item.removeprefix(quote)
    for old, news in RULES.items():
        if match := re.match(old, text):
            items = [quote + match.expand(new) + text[match.end() :] for new in news]
            if old.startswith("resume_from"):
                items.append("resume=True")
            elif old.startswith(r"data\.workers") and text.rstrip("'\"").endswith("=0"):
                items += [one.replace("num_workers=0", "persistent_workers=False") for one in items]
            return [item] if for_own_script and old in ("seed=", "auto_resume=") else items
    return None if successor(item) else [item]


def successor(item: str) -> str | None:
    key = re.split(r"=", item.lstrip("'\""))[0]
    return next((new for old, new in UNREAD.items() if f"{key}.".startswith(f"{old}.")), None)
