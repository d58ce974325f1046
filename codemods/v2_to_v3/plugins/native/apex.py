import ast

from codemods.v2_to_v3.plugins.own_code import PLUGIN, OwnClass, old_files, own_classes
from codemods.v2_to_v3.plugins.retiring import retire
from migrate.api import Codemod, Config, ConfigCodemod, Context, Example, Safety, last_name

#: For each mmcv parent, the methods that the widely copied apex subclasses override.
_COPIED_METHODS = {
    "EpochBasedRunner": {"save_checkpoint", "resume"},
    "IterBasedRunner": {"save_checkpoint", "resume"},
    "OptimizerHook": {"__init__", "before_run", "after_train_iter"},
}
_UPDATE_CALLS = {"zero_grad", "scale_loss", "backward", "every_n_iters", "clip_grads", "step"}
_HOOK = """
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


class ApexParts(Codemod):
    """Remove the copied runner and optimizer hook that trained with apex.

    `AmpOptimWrapper` scales the loss and saves the scaler, and `accumulative_counts` does what
    `update_interval` did; `apex-settings` moves the configs there. A runner or hook that does
    anything more is kept, by carrying.
    """

    id = "apex-parts"
    version = "3.0"
    shapes = PLUGIN
    safety = Safety.REVIEW
    examples = (
        Example(
            "import optimizer\nimport torch\n",
            "import torch\n",
            path="train.py",
            given={"optimizer.py": _HOOK.format("backward")},
            then={"optimizer.py": None},
            findings=(Safety.REVIEW,),
        ),
        Example(_HOOK.format("perturb"), path="optimizer.py"),
    )

    def run(self, context: Context) -> None:
        context.fact(apex_types)
        for own in filter(is_apex_part, own_classes(context)):
            path = own.info.file.path
            if context.selected(path) and path in context.fact(old_files):
                message = f"{own.info.name} is removed: AmpOptimWrapper does its work, without apex"
                fix = "torch's mixed precision rounds differently from apex O1; watch a first run"
                context.report(Safety.REVIEW, path, own.node, message, fix)
                retire(context, path, {own.info.name})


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
            given={"optimizer.py": _HOOK.format("backward")},
        ),
        Example("optimizer_config = dict(type='Other')\n", path="configs/amp.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        parents = context.fact(apex_types)
        if config.find("runner.type") in parents:
            config["runner"]["type"] = parents[config["runner"]["type"]]
        if config.find("optimizer_config.type") not in parents:
            return
        hook = config["optimizer_config"]
        for key in ("type", "coalesce", "bucket_size_mb"):
            hook.pop(key, None)
        if (interval := hook.pop("update_interval", 1)) != 1:
            hook.update(type="GradientCumulativeOptimizerHook", cumulative_iters=interval)
        if hook.pop("use_fp16", False):
            config.put("fp16", dict(loss_scale="dynamic"), like=config.key("optimizer_config"))
