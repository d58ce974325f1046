from codemods.v2_to_v3.forks.config_keys import LOADER_NAMES, SPLITS, own_data_section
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
                batch_size=8, num_workers=4, dataset=dict(type='CocoDataset'))
            """,
            path="configs/example.py",
        ),
        Example(
            "model = dict(type='RPN')\ntrain_dataloader = dict(batch_size=2)\n", path="configs/a.py"
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        data = config.get("data")
        if not isinstance(data, dict):
            return
        place = config.key("data")
        workers = config.take("data.workers_per_gpu")
        if "imgs_per_gpu" in data:  # it overrode the newer spelling
            data["samples_per_gpu"] = data.pop("imgs_per_gpu")
        sizes = {"train": config.take("data.samples_per_gpu")}
        sizes |= {split: _take_batch_size(data.get(split)) for split in ("val", "test")}
        loaders = [f"{split}_dataloader" for split in SPLITS]
        own = [key for key in data if key not in (*SPLITS, *loaders)]
        for split, loader in zip(SPLITS, loaders, strict=True):
            settings = {"batch_size": sizes[split], "num_workers": workers}
            if split == "train" or config.whole.has(f"data.{split}") or split in data:
                for key, value in settings.items():
                    if value is not None:
                        config.put(f"{loader}.{key}", value, like=place)
            if isinstance(data.get(loader), dict):
                for old, new in LOADER_NAMES.items():
                    rename(data[loader], old, new)
                config.move(f"data.{loader}", loader)
            for key in own if split == "train" else ():
                section = loader if key == "persistent_workers" else context.fact(own_data_section)
                config.move(f"data.{key}", f"{section}.{key}")
            config.move(f"data.{split}", f"{loader}.dataset")
        del config["data"]


def _take_batch_size(dataset: object) -> int | None:
    parts = dataset if isinstance(dataset, list) else [dataset]
    sizes = [one.pop("samples_per_gpu", None) for one in parts if isinstance(one, dict)]
    return max(filter(None, sizes), default=None)
