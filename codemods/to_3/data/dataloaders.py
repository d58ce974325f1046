from typing import Any

from codemods.mmdet.moved_keys import LOADER_NAMES, SPLITS
from codemods.to_3.config_helpers import ON_STOCK_MMDET, as_list, by_iteration, drop, picked
from codemods.to_3.data.datasets import DatasetConverter
from codemods.to_3.data.splits import hook_datasets, old_splits
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Section, overlay, rename

_KNOWN = (
    *(*SPLITS, "train_dataloader", "val_dataloader", "test_dataloader"),
    *("samples_per_gpu", "imgs_per_gpu", "workers_per_gpu", "persistent_workers"),
)


class Dataloaders(ConfigCodemod):
    """Turn `data` into `train_dataloader`, `val_dataloader` and `test_dataloader`.

    What 2.x did unasked is written out: batches of like aspect ratio, and dropping empty and tiny
    training images. `classes`, which 3.x ignores, becomes `metainfo` on the innermost dataset.
    """

    id = "dataloaders"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/data.py",
            before="""
                classes = ('bolt', 'nut')
                data = dict(
                    samples_per_gpu=4,  # fits in 11 GB
                    workers_per_gpu=2,
                    train=dict(
                        type='CocoDataset',
                        classes=classes,
                        ann_file='train.json',
                        img_prefix='images/'))
            """,
            after="""
                classes = ('bolt', 'nut')
                train_dataloader = dict(
                    batch_size=4,  # fits in 11 GB
                    num_workers=2,
                    sampler=dict(type='DefaultSampler', shuffle=True),
                    batch_sampler=dict(type='AspectRatioBatchSampler'),
                    dataset=dict(
                        type='CocoDataset',
                        metainfo=dict(classes=classes),
                        ann_file='train.json',
                        data_prefix=dict(img='images/'),
                        filter_cfg=dict(filter_empty_gt=True, min_size=32)))
            """,
        ),
        Example(path="configs/new.py", before="train_dataloader = dict(batch_size=2)\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        data = config.get("data")
        if not isinstance(data, dict):
            return
        for hook, name, _ in hook_datasets(config):
            hook[name] = DatasetConverter(config, context, "train").convert(hook[name])
        datasets = old_splits(config)
        for split in SPLITS:
            key = f"{split}_dataloader"
            if split in data and split not in datasets and key in config:
                config[key] = None
            loader = _options(data, split, datasets.get(split))
            if split in datasets:
                if not config.has(f"{key}.dataset"):
                    loader = _with_defaults(config, loader, split)
                dataset = DatasetConverter(config, context, split).convert(data[split])
                loader[config.key(f"data.{split}")] = dataset
                rename(loader, split, "dataset")
            elif not config.get(key) and (split != "train" or datasets or not loader):
                continue
            if isinstance(config.get(key), dict):
                overlay(config[key], loader)
            else:
                config.put(key, loader, like=config.key("data"))
            if not config[key].get("num_workers", 1):
                config[key].pop("persistent_workers", None)  # torch refuses it without workers
            config[key].implying(persistent_workers=False, batch_sampler=None)
        for name in data.keys() - set(_KNOWN):
            config.report(
                Safety.MANUAL,
                f"data.{name}",
                f"`data.{name}` is no stock setting; it is kept, but nothing in mmdet 3 reads it",
                "move it into the dataloader that needs it, or delete it",
            )
        for name in _KNOWN:
            data.pop(name, None)
        if not data:
            del config["data"]


def _options(data: dict[str, Any], split: str, dataset: Any) -> Section:
    options = Section(data.get(f"{split}_dataloader") or {})
    if split == "train":
        options.update(picked(data, "samples_per_gpu", "persistent_workers"))
        options.update(picked(data, samples_per_gpu="imgs_per_gpu"))
    elif sizes := [one["samples_per_gpu"] for one in as_list(dataset) if "samples_per_gpu" in one]:
        options["samples_per_gpu"] = max(sizes)
    options.update(picked(data, "workers_per_gpu"))
    for old, new in LOADER_NAMES.items():
        rename(options, old, new)
    if (balanced := options.pop("class_aware_sampler", None)) is not None:
        options["sampler"] = {"type": "ClassAwareSampler", **balanced}
    return options


def _with_defaults(config: Config, options: Section, split: str) -> Section:
    trains = split == "train"
    shuffles = options.pop("shuffle", trains)
    written = config.get(f"{split}_dataloader") or {}
    loader = Section(batch_size=2 if trains else 1, num_workers=2)
    drop(loader, *written)
    loader.update(options)
    if "sampler" not in {**loader, **written}:
        kind = "InfiniteSampler" if trains and by_iteration(config) else "DefaultSampler"
        loader["sampler"] = dict(type=kind, shuffle=shuffles)
        if trains and shuffles:
            loader["batch_sampler"] = dict(type="AspectRatioBatchSampler")
    return loader
