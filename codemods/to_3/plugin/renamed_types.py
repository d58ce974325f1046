from codemods.to_3.plugin.taken_types import SWIN, new_names
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Config, ConfigCodemod, Context, Example, typed_dicts


class RenamedTypes(ConfigCodemod):
    """Use in configs the names that `name-collisions` gave to the project's classes."""

    id = "renamed-types"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            "model = dict(backbone=dict(type='SwinTransformer'))\n",
            "model = dict(backbone=dict(type='CustomSwinTransformer'))\n",
            path="configs/swin.py",
            given={"swin.py": SWIN.format("", "SwinTransformer")},
        ),
        Example("model = dict(backbone=dict(type='SwinTransformer'))\n", path="configs/swin.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        names = context.once(new_names)
        if config.has("train_dataloader") or config.has("model.data_preprocessor"):
            return
        for part in typed_dicts(config):
            if part["type"] in names:
                part["type"] = names[part["type"]]
        if config.find("optimizer.constructor") in names:
            config["optimizer"]["constructor"] = names[config.find("optimizer.constructor")]
