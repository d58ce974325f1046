"""The optimizer's parameter groups."""

from codemods.to_2.stock.signs import StockCodemod
from migrate.api import Config, Context, Example, Safety, rename


class ParamwiseOptions(StockCodemod):
    """Rename the optimizer's `paramwise_options` to `paramwise_cfg`.

    1.x knew a norm layer by its name, and so missed those of ResNet's shortcuts. They are now
    known by their class, which is a finding where it changes their rate or decay.
    """

    id = "stock-paramwise-options"
    examples = (
        Example(
            path="configs/fcos.py",
            before="""
                model = dict(backbone=dict(norm_cfg=dict(type='BN', requires_grad=False)))
                optimizer = dict(type='SGD', lr=0.01, paramwise_options=dict(bias_lr_mult=2.))
            """,
            after="""
                model = dict(backbone=dict(norm_cfg=dict(type='BN', requires_grad=False)))
                optimizer = dict(type='SGD', lr=0.01, paramwise_cfg=dict(bias_lr_mult=2.))
            """,
        ),
        Example(
            path="configs/steps.py",
            before="""
                optimizer = dict(type='SGD', lr=0.01)
                lr_config = dict(policy='step', step=[8, 11])
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if config.has("optimizer.paramwise_options"):
            is_frozen = config.whole.find("model.backbone.norm_cfg.requires_grad") is False
            if config.find("optimizer.paramwise_options") and not is_frozen:
                config.report(
                    Safety.REVIEW,
                    "optimizer.paramwise_options",
                    "norm layers not named `bn` or `gn`, as in ResNet's shortcuts, now count as "
                    "norms: they get `norm_decay_mult`, and not the bias multipliers",
                    "nothing, unless you must repeat a training run exactly",
                )
            rename(config["optimizer"], "paramwise_options", "paramwise_cfg")
            # This head shares convolutions between levels, and 1.x listed each parameter once.
            is_shared = config.whole.find("model.bbox_head.type") == "RetinaSepBNHead"
            if is_shared and isinstance(config.find("optimizer.paramwise_cfg"), dict):
                config.put("optimizer.paramwise_cfg.bypass_duplicate", True)
