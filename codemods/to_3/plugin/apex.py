"""A plugin's copies of the runner and the optimizer hook that mmengine can stand in for."""

from codemods.to_3.plugin_code import OwnClass, own_classes
from codemods.to_3.training_parts import RUNNERS, is_apex_runner, is_plain_update
from migrate.api import Context

HOOK = """
    import apex
    from mmcv.runner import HOOKS, OptimizerHook


    @HOOKS.register_module()
    class DistOptimizerHook(OptimizerHook):
        def after_train_iter(self, runner):
            if self.use_fp16:
                with apex.amp.scale_loss(runner.outputs['loss'], runner.optimizer) as loss:
                    loss.backward()
            else:
                runner.outputs['loss'].backward()
            if self.grad_clip:
                self.clip_grads(runner.model.parameters())
            runner.optimizer.{}()
            runner.optimizer.zero_grad()
    """


def is_apex_part(context: Context, own: OwnClass) -> bool:
    """Whether settings can do its work. They cannot replace a class that code refers to."""
    is_runner = len(own.lineage) == 1 and not own.mmcv_parents.isdisjoint(RUNNERS)
    if not (is_apex_runner(own.info) if is_runner else is_plain_update(context, own.info)):
        return False
    return not any(
        own.node not in file.ancestors(use)
        for file in context.python_files(own.info.name)
        for use in file.references(own.info.qualified, *(name for _, name in file.imported()))
        if context.classes.get(file.qualified(use) or "", file.path) == own.info
    )


def apex_types(context: Context) -> dict[str, str]:
    """The type of each such class, with that of its mmcv parent."""
    parts = (own for own in own_classes(context) if is_apex_part(context, own))
    return {name: parent for own in parts for name in own.registered for parent in own.mmcv_parents}
