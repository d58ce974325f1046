from codemods.to_3.plugin.apex import HOOK, apex_types
from codemods.to_3.plugin_code import PLUGIN
from codemods.to_3.training_parts import as_mmcv_settings
from migrate.api import Config, ConfigCodemod, Context, Example


class ApexSettings(ConfigCodemod):
    """Write what the removed apex runner and hook did as mmcv's own settings.

    The codemods for training settings then turn those into `optim_wrapper` and `train_cfg`.
    """

    id = "apex-settings"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            """
            optimizer_config = dict(
                type='DistOptimizerHook', update_interval=1, grad_clip=None, use_fp16=True)
            """,
            """
            optimizer_config = dict(grad_clip=None)
            fp16 = dict(loss_scale='dynamic')
            """,
            path="configs/amp.py",
            given={"optimizer.py": HOOK.format("step")},
        ),
        Example("optimizer_config = dict(type='Other')\n", path="configs/amp.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        parents = context.scan.fact(apex_types)
        if config.find("runner.type") in parents:
            config["runner"]["type"] = parents[config["runner"]["type"]]
        if config.find("optimizer_config.type") in parents:
            config.take("optimizer_config.type")
            as_mmcv_settings(config)
