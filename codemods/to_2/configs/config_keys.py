"""The top-level config keys that 2.x renamed."""

from codemods.mmdet.config_vocabulary import is_loop
from codemods.to_2.configs.series import is_for_mmengine
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, rename

_CONFIG = "configs/example.py"


class ConfigKeys(ConfigCodemod):
    """Rename `imgs_per_gpu` and `total_epochs`, and move `train_cfg` and `test_cfg` into `model`.

    `config-access` changes the code that reads them.
    """

    id = "config-keys"
    version = "2.x"
    examples = (
        Example(
            path=_CONFIG,
            before="""
            model = dict(
                type='RPN',
                backbone=dict(type='ResNet'))
            train_cfg = dict(allowed_border=0)
            test_cfg = dict(nms_pre=1000)
            data = dict(imgs_per_gpu=2, workers_per_gpu=2)
            total_epochs = 12
            """,
            after="""
            model = dict(
                type='RPN',
                backbone=dict(type='ResNet'),
                train_cfg=dict(allowed_border=0),
                test_cfg=dict(nms_pre=1000))
            data = dict(samples_per_gpu=2, workers_per_gpu=2)
            runner = dict(type='EpochBasedRunner', max_epochs=12)
            """,
        ),
        Example(
            path=_CONFIG,
            before="""
            model = dict(type='RPN', backbone=dict(type='ResNet'))
            total_epochs = 12
            train_cfg = dict(type='EpochBasedTrainLoop', max_epochs=total_epochs)
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if isinstance(config.get("data"), dict):
            rename(config["data"], "imgs_per_gpu", "samples_per_gpu")
        is_new = is_for_mmengine(config) or is_for_mmengine(config.whole)
        if "total_epochs" in config and not is_new:
            _move_epochs(config)
        for name in ("train_cfg", "test_cfg"):
            if name not in config or is_loop(config[name]) or (is_new and not config[name]):
                continue
            if config[name] is None and config.has(f"model.{name}"):
                config.take(name)
            else:
                config.move(name, f"model.{name}")


def _move_epochs(config: Config) -> None:
    if "runner" not in config:
        config.put("runner.type", "EpochBasedRunner", like=config.key("total_epochs"))
    if config.has("runner.max_iters"):
        config.take("total_epochs")
    elif not config.find("runner.max_epochs"):
        config.move("total_epochs", "runner.max_epochs")
    elif config["total_epochs"] == config.find("runner.max_epochs"):
        config.take("total_epochs")
    else:
        message = (
            "total_epochs and runner.max_epochs disagree, which mmdet refuses; the runner's stays"
        )
        config.report(Safety.REVIEW, "total_epochs", message, "set runner.max_epochs as you meant")
        config.take("total_epochs")
