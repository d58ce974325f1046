import ast

from codemods.shared.config_uses import accesses, config_in_reach
from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_3.fork.own_classes import only_updates
from codemods.to_3.fork.pruning import assignments_to, remove_with_feeders
from migrate.api import (
    Context,
    Example,
    PythonFile,
    Safety,
    Shape,
    keyword,
    last_name,
)

SECTIONS = (
    *("lr_config", "optimizer_config", "checkpoint_config", "log_config", "momentum_config"),
    *("timer_config", "custom_hooks_config"),
)
REGISTRARS = {
    "register_training_hooks": SECTIONS,
    "register_lr_hook": ("lr_config",),
    "register_lr_hooks": ("lr_config",),
    "register_momentum_hook": ("momentum_config",),
    "register_optimizer_hook": ("optimizer_config",),
    "register_checkpoint_hook": ("checkpoint_config",),
    "register_logger_hooks": ("log_config",),
    "register_timer_hook": ("timer_config",),
}


class TrainingHooks(OwnCodeCodemod):
    """Remove a fork's `register_training_hooks`, whose job the config now does.

    The schedule, the update step, checkpoints and logging come from `param_scheduler`,
    `optim_wrapper` and `default_hooks`. The statements that only chose an optimizer hook or set up
    apex go too. An optimizer hook with logic of its own stays in charge of the update.
    """

    id = "fork-training-hooks"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = (*REGISTRARS, "amp.initialize")
    examples = (
        Example(
            """
            from mmcv.runner import Fp16OptimizerHook


            def train(runner, cfg):
                runner.start()

                # fp16 setting
                fp16_cfg = cfg.get('fp16', None)
                if fp16_cfg is not None:
                    hook = Fp16OptimizerHook(**cfg.optimizer_config, **fp16_cfg)
                else:
                    hook = cfg.optimizer_config

                runner.register_training_hooks(cfg.lr_config, hook, cfg.checkpoint_config)
            """,
            """
            def train(runner, cfg):
                runner.start()

                runner.register_custom_hooks(cfg.get('custom_hooks'))
            """,
        ),
        Example(
            """
            def train(runner, cfg):
                hook = SkipBadBatches(**cfg.optimizer_config)
                runner.register_training_hooks(cfg.lr_config, hook, None, my_logging())
                print(cfg.custom_hooks)
            """,
            """
            def train(runner, cfg):
                hook = SkipBadBatches(**cfg.optimizer_config)
                runner.register_optimizer_hook(hook)
                print(cfg.custom_hooks)
            """,
            findings=(Safety.REVIEW, Safety.MANUAL),
        ),
        Example("def train(runner):\n    runner.register_hook(Timer())\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named(*REGISTRARS):
            if isinstance(call.func, ast.Attribute) and isinstance(file.parent(call), ast.Expr):
                _Registration(file, context, call).replace()
        for call in file.calls_named("initialize"):
            if file.code(call.func).endswith("amp.initialize"):
                _drop_apex(file, context, call)


class _Registration:
    def __init__(self, file: PythonFile, context: Context, call: ast.Call) -> None:
        self.file, self.context, self.call = file, context, call
        self.scope = file.enclosing(call, ast.FunctionDef) or file.tree
        self.reads = {one.steps[0].node for one in accesses(file, context) if len(one.steps) == 1}
        self.method = last_name(call.func) or ""

    def replace(self) -> None:
        file, call = self.file, self.call
        assert isinstance(call.func, ast.Attribute)
        runner, statement = file.code(call.func.value), file.statement(call)
        doomed: list[ast.stmt] = []
        lines = []
        for position, section in enumerate(REGISTRARS[self.method]):
            if (value := keyword(call, section, position)) is None:
                continue
            feeders = assignments_to(file, self.scope, file.code(value))
            sources = [one.value for one in feeders] or [value]
            if section == "custom_hooks_config":
                lines.append(f"{runner}.register_custom_hooks({file.code(value)})")
            elif all(self._is_from_config(one, section) for one in sources):
                doomed += feeders if self._reads_of(value) == 1 else []
            elif section == "optimizer_config":
                if self.method == "register_optimizer_hook":
                    return
                lines.append(f"{runner}.register_optimizer_hook({file.code(value)})")
                message = f"`{file.code(value)}` has logic of its own, so it still makes the update"
                fix = "optim_wrapper's accumulation and loss scaling do not reach that hook"
                self.context.report(Safety.REVIEW, file.path, value, message, fix)
            elif section != "timer_config":
                message = f"`{file.code(value)}` was built in code and passed as {section}"
                fix = "say the same in param_scheduler or default_hooks, or use register_hook()"
                self.context.report(Safety.MANUAL, file.path, value, message, fix)
        cfg = config_in_reach(file, self.context, call)
        if self.method == "register_training_hooks" and cfg and "custom_hooks" not in file.text:
            lines.append(f"{runner}.register_custom_hooks({cfg}.get('custom_hooks'))")
        if lines:
            file.replace_statement(statement, "\n".join(lines))
        else:
            file.remove(statement, comments=False)
        remove_with_feeders(file, self.scope, doomed)

    def _reads_of(self, value: ast.expr) -> int:
        names = self.file.nodes(ast.Name, self.scope)
        return sum(n.id == self.file.code(value) and isinstance(n.ctx, ast.Load) for n in names)

    def _is_from_config(self, value: ast.expr, section: str) -> bool:
        if isinstance(value, ast.Call) and value not in self.reads:
            takes_config = any(node in self.reads for node in ast.walk(value))
            routine = only_updates(self.context, last_name(value.func) or "")
            return section == "optimizer_config" and routine and takes_config
        if isinstance(value, ast.IfExp):
            return all(self._is_from_config(one, section) for one in (value.body, value.orelse))
        # Passing None as the optimizer hook meant that nothing updates the parameters.
        absent = self.file.code(value) == "None" and section != "optimizer_config"
        return absent or value in self.reads


def _drop_apex(file: PythonFile, context: Context, call: ast.Call) -> None:
    switches = [
        above
        for above in file.ancestors(call)
        if isinstance(above, ast.If) and not above.orelse
        if any(word in file.code(above.test) for word in ("optimizer_config", "fp16"))
    ]
    if switches and not file.code(switches[-1]).startswith("elif"):
        file.remove(switches[-1], comments=True)
        _drop_guarded_import(file, switches[-1])
        message = "apex is no longer used: a config turns mixed precision on with AmpOptimWrapper"
        context.report(Safety.REVIEW, file.path, call, message, "compare a short run's losses")
    else:
        fix = "delete this call, and set optim_wrapper.type='AmpOptimWrapper' in the config"
        context.report(Safety.MANUAL, file.path, call, "mmengine does not scale apex's losses", fix)


def _drop_guarded_import(file: PythonFile, removed: ast.stmt) -> None:
    """Remove `try: import apex`, with its complaint, once nothing else in the file uses apex."""
    inside = set(ast.walk(removed))
    if all(node in inside for node in file.nodes(ast.Name) if node.id in ("apex", "amp")):
        for guard in file.nodes(ast.Try):
            if [file.code(one) for one in guard.body] in (
                ["import apex"],
                ["from apex import amp"],
            ):
                file.remove(guard)
