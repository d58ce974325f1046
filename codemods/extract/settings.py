"""The edits to an extracted plugin's configs that no upgrade makes."""

from collections.abc import Mapping

from codemods.shared.custom_imports import import_in_config
from codemods.to_3.config_helpers import insert_after
from migrate.api import Config, ConfigCodemod, Context, Safety, typed_dicts

_SPLITS = ("train", "val", "test")
#: Only the fork's own training function read these.
_OWN_TRAINING = (
    *("runner_type", "runner_args", "val_loss_interval", "data_options", "update_hook"),
    *("default_hooks.lr_updater", "default_hooks.optimizer"),
)


class UsePlugin(ConfigCodemod):
    """Import the plugin, and name its copies of stock classes."""

    id = "extract"
    version = "2.x"

    def __init__(self, package: str, new_names: Mapping[str, str]) -> None:
        self.package, self.new_names = package, new_names

    def rewrite(self, config: Config, context: Context) -> None:
        for part in typed_dicts(config):
            if part["type"] in self.new_names:
                part["type"] = self.new_names[part["type"]]
        if not config.is_fragment:
            import_in_config(config, self.package)


class UseBridge(ConfigCodemod):
    """Put a migrated fork's model, datasets and evaluation behind the classes of `fork_bridge`."""

    id = "extract"
    version = "3.0"

    def __init__(self, module: str, own_types: set[str]) -> None:
        self.module, self.own_types = module, own_types

    def rewrite(self, config: Config, context: Context) -> None:
        if config.has("model.type"):
            _put_behind(config["model"], "ForkDetector", "detector")
        for split in _SPLITS:
            if config.has(f"{split}_dataloader.dataset"):
                _loader(config, split)
        if config.has("val_dataloader.dataset"):
            options = config.get("val_evaluator") or {}
            config.put("val_evaluator", {"type": "ForkMetric", **options})
            config.put("test_evaluator", {"type": "ForkMetric", **options})
            config.put("val_cfg", {"type": "ValLoop"})
            config.put("test_cfg", {"type": "TestLoop"})
        elif config.has("val_evaluator"):
            config.put("test_evaluator", dict(config["val_evaluator"]))
        if config.is_fragment:
            return
        config.put("default_scope", "mmdet")
        import_in_config(config, self.module)
        hooks = [
            one for one in typed_dicts(config.get("custom_hooks")) if one["type"] in self.own_types
        ]
        unread = [key for key in _OWN_TRAINING if config.has(key)]
        for name in [*unread, *(f"the hook {one['type']}" for one in hooks)]:
            message = f"{name} needs the fork's own runner, which stays behind"
            fix = "write it as a hook of mmengine, or keep the fork and run `migrate upgrade`"
            config.report(Safety.MANUAL, None, message, fix)


def _put_behind(section: dict[str, object], adapter: str, key: str) -> None:
    kind, section["type"] = section["type"], adapter
    insert_after(section, "type", key, kind)


def _loader(config: Config, split: str) -> None:
    loader = config[f"{split}_dataloader"]
    if isinstance(loader["dataset"], list | tuple):
        loader["dataset"] = {
            "type": "ForkDataset",
            "dataset_type": None,
            "datasets": loader["dataset"],
        }
    elif "type" in loader["dataset"]:
        _put_behind(loader["dataset"], "ForkDataset", "dataset_type")
    loader["sampler"] = {"type": "DefaultSampler", "shuffle": split == "train"}
    if split == "train":
        loader["batch_sampler"] = {"type": "AspectRatioBatchSampler"}
    else:
        loader["dataset"]["test_mode"] = True
