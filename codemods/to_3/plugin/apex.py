"""Recognising copies of the runner and the optimizer hook that use apex."""

import ast

from codemods.to_3.plugin_code import OwnClass, own_classes
from migrate.api import Context, last_name

#: For each mmcv parent, the methods that the widely copied apex subclasses override.
_COPIED_METHODS = {
    "EpochBasedRunner": {"save_checkpoint", "resume"},
    "IterBasedRunner": {"save_checkpoint", "resume"},
    "OptimizerHook": {"__init__", "before_run", "after_train_iter"},
}

_UPDATE_CALLS = {"zero_grad", "scale_loss", "backward", "every_n_iters", "clip_grads", "step"}

HOOK = """
    import apex
    from mmcv.runner import HOOKS, OptimizerHook


    @HOOKS.register_module()
    class DistOptimizerHook(OptimizerHook):
        def after_train_iter(self, runner):
            with apex.amp.scale_loss(runner.outputs['loss']) as loss:
                loss.{}()
    """


def is_apex_part(own: OwnClass) -> bool:
    """A runner that only adds apex's state to checkpoints, or a hook that only scales the loss."""
    parent = next(iter(own.mmcv_parents), "")
    code = own.info.file.code(own.node)
    if "amp" not in code or not own.info.methods.keys() <= _COPIED_METHODS.get(parent, set()):
        return False
    calls = {last_name(one.func) for one in ast.walk(own.node) if isinstance(one, ast.Call)}
    return "apex" in own.info.file.text and (
        parent != "OptimizerHook" or calls <= {*_UPDATE_CALLS, "register_module", "parameters"}
    )


def apex_types(context: Context) -> dict[str, str]:
    """The type of each such class, with that of its mmcv parent."""
    parts = filter(is_apex_part, own_classes(context))
    return {name: next(iter(own.mmcv_parents)) for own in parts for name in own.registered}
