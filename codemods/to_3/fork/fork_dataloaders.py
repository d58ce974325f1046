from codemods.mmdet.moved_keys import LOADER_NAMES, SPLITS
from codemods.to_3.config_reads import own_data_section
from migrate.api import Config, ConfigCodemod, Context, Example, Shape, rename


class Dataloaders(ConfigCodemod):
    """Split a fork's `data` into `train_dataloader`, `val_dataloader` and `test_dataloader`.

    Datasets and pipelines keep the fork's vocabulary. Its own `build_dataloader` still chooses the
    sampler, so batches are grouped by aspect ratio and ordered as before.
    """

    id = "fork-dataloaders"
    version = "3.0"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            model = dict(type='FasterRCNN')
            data = dict(
                samples_per_gpu=2,
                workers_per_gpu=4,
                balanced=True,
                train=dict(type='CocoDataset', ann_file='train.json'),
                test=dict(type='CocoDataset', samples_per_gpu=8))
            """,
            """
            model = dict(type='FasterRCNN')
            train_dataloader = dict(
                batch_size=2,
                num_workers=4,
                balanced=True,
                dataset=dict(type='CocoDataset', ann_file='train.json'))
            test_dataloader = dict(
                batch_size=8,
                num_workers=4,
                dataset=dict(type='CocoDataset'))
            """,
            path="configs/example.py",
        ),
        Example(
            "model = dict(type='RPN')\ntrain_dataloader = dict(batch_size=2)\n", path="configs/a.py"
        ),
        Example(
            "_base_ = 'base.py'\ndata = dict(train=dict(size=9))\n",
            "_base_ = 'base.py'\ntrain_dataloader = dict(dataset=dict(size=9))\n",
            path="configs/child.py",
            given={"configs/base.py": "data = dict(samples_per_gpu=2, workers_per_gpu=1)\n"},
            then={"configs/base.py": "train_dataloader = dict(batch_size=2, num_workers=1)\n"},
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        data = config.get("data")
        if not isinstance(data, dict):
            return
        if "imgs_per_gpu" in data:  # it overrode the newer spelling
            data.pop("samples_per_gpu", None)
            rename(data, "imgs_per_gpu", "samples_per_gpu")
        workers_key, workers = config.key("data.workers_per_gpu"), data.pop("workers_per_gpu", None)
        config.move("data.samples_per_gpu", "train_dataloader.batch_size")
        loaders = [f"{split}_dataloader" for split in SPLITS]
        own = [key for key in data if key not in (*SPLITS, *loaders)]
        for split, loader in zip(SPLITS, loaders, strict=True):
            if split != "train":
                _move_batch_size(config, split)
            in_use = split == "train" or split in data or config.whole.has(f"data.{split}")
            if workers is not None and in_use:
                config.put(f"{loader}.num_workers", workers, like=workers_key)
            if isinstance(data.get(loader), dict):
                for old, new in LOADER_NAMES.items():
                    rename(data[loader], old, new)
                config.move(f"data.{loader}", loader)
            for key in own if split == "train" else ():
                section = loader if key == "persistent_workers" else context.once(own_data_section)
                config.move(f"data.{key}", f"{section}.{key}")
            config.move(f"data.{split}", f"{loader}.dataset")
        del config["data"]


def _move_batch_size(config: Config, split: str) -> None:
    target, parts = f"{split}_dataloader.batch_size", config.find(f"data.{split}")
    config.move(f"data.{split}.samples_per_gpu", target)
    if isinstance(parts, list):
        sizes = [one.pop("samples_per_gpu", None) for one in parts if isinstance(one, dict)]
        if any(sizes):
            config.put(target, max(filter(None, sizes)), like=config.key(f"data.{split}"))
