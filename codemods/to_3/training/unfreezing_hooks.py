import ast

from codemods.shared.support import support_type
from codemods.to_3.config_helpers import is_old
from migrate.api import ClassInfo, Config, ConfigCodemod, Context, Example, Shape, typed_dicts

_HOOK = """
    class Thaw(Hook):
        def before_train_epoch(self, runner):
            runner.model.backbone.requires_grad_(runner.epoch > 2)
    """
_CONFIG = """
    data = dict()
    custom_hooks = [dict(type='Thaw')]
    optim_wrapper = dict(paramwise_cfg=dict(bias_lr_mult=2))
    """


class UnfreezingHooks(ConfigCodemod):
    """Keep frozen parameters in the optimizer where a hook unfreezes them later.

    Under a `paramwise_cfg` mmengine leaves them out, so they would get gradients and never change.
    """

    id = "unfreezing-hooks"
    version = "3.0"
    shapes = (Shape.PLUGIN,)
    examples = (
        Example(
            _CONFIG,
            """
            data = dict()
            custom_hooks = [dict(type='Thaw')]
            optim_wrapper = dict(
                paramwise_cfg=dict(bias_lr_mult=2),
                constructor='mmdet_compat.unfreezing.AllParametersConstructor')
            """,
            path="configs/thaw.py",
            given={"thaw.py": _HOOK},
        ),
        Example(_CONFIG, path="configs/thaw.py", given={"thaw.py": "class Thaw:\n    pass\n"}),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if not is_old(config) or not config.find("optim_wrapper.paramwise_cfg"):
            return
        classes = context.classes
        hooks = (classes.named(hook["type"]) for hook in typed_dicts(config.get("custom_hooks")))
        lineages = (one for found in hooks for info in found for one in classes.lineage(info))
        if "constructor" not in config["optim_wrapper"] and any(map(_changes_freezing, lineages)):
            constructor = support_type(context, "unfreezing.AllParametersConstructor")
            config.put("optim_wrapper.constructor", constructor)


def _changes_freezing(hook: ClassInfo) -> bool:
    """Its whole file counts, because the work is often in a function beside it."""
    return any(
        use.attr == "requires_grad_" or (use.attr == "requires_grad" and type(use.ctx) is ast.Store)
        for use in hook.file.nodes(ast.Attribute)
    )
