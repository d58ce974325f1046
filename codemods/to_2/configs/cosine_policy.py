"""The cosine schedule of early mmcv."""

from migrate.api import Config, ConfigCodemod, Context, Example, rename

_CONFIG = "configs/example.py"


class CosinePolicy(ConfigCodemod):
    """Give the cosine learning-rate policy the name that it has had since mmcv 1.0."""

    id = "cosine-policy"
    version = "2.x"
    examples = (
        Example(
            "lr_config = dict(policy='cosine', target_lr=0.001, step=[8])\n",
            "lr_config = dict(policy='CosineAnnealing', min_lr=0.001)\n",
            path=_CONFIG,
        ),
        Example("lr_config = dict(policy='step', step=[8, 11])\n", path=_CONFIG),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for section, hook in (("lr_config", "Lr"), ("momentum_config", "Momentum")):
            policy = config.find(f"{section}.policy")
            if policy not in ("cosine", "Cosine", "CosineAnealing"):
                continue
            if context.classes.named(f"{policy[0].upper()}{policy[1:]}{hook}UpdaterHook"):
                continue  # the fork has its own
            config[section]["policy"] = "CosineAnnealing"
            if section == "lr_config" and policy != "CosineAnealing":
                rename(config[section], "target_lr", "min_lr")
                config[section].setdefault("min_lr", 0)
                for key in ("step", "gamma", "power"):  # the old hook ignored other policies' keys
                    config[section].pop(key, None)
