import ast

from codemods.shared.config_uses import accesses, config_in_reach
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import assignments_to, prune
from codemods.to_3.training_parts import (
    MMCV_OPTIMIZER_HOOKS,
    is_apex,
    is_plain_update,
    runner_overrides,
)
from migrate.api import Context, Example, PythonFile, Safety, Shape, dotted, keyword, last_name

SECTIONS = (
    *("lr_config", "optimizer_config", "checkpoint_config", "log_config", "momentum_config"),
    *("timer_config", "custom_hooks_config"),
)
SET_IN_CONFIG = ("lr_config", "checkpoint_config", "log_config", "momentum_config")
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
OWN_RUNNER = """
from mmcv.runner import EpochBasedRunner

class Mine(EpochBasedRunner):
    def register_training_hooks(self, lr_config, optimizer_config):
        self.register_lr_hook(lr_config)
        self.register_hook(Teacher(lr_config['step'], **optimizer_config))
"""


class TrainingHooks(OwnCodeCodemod):
    """Remove a fork's `register_training_hooks`, whose job the config now does.

    The schedule, the update step, checkpoints and logging come from `param_scheduler`,
    `optim_wrapper` and `default_hooks`. The statements that only chose an optimizer hook or set up
    apex go too. An optimizer hook with logic of its own stays in charge of the update, and a
    runner's own `register_training_hooks` is still called.
    """

    id = "fork-training-hooks"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = (*REGISTRARS, "apex")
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
        Example(
            "runner.register_training_hooks(cfg.lr_config, cfg.optimizer_config)\n",
            "runner.register_training_hooks(None, cfg.optimizer_config)\n",
            given={"mmdet/runner.py": OWN_RUNNER},
            findings=(Safety.MANUAL,),
        ),
        Example("def train(runner):\n    runner.register_hook(Timer())\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named(*REGISTRARS):
            method = file.enclosing(call, ast.FunctionDef)
            is_statement = isinstance(file.parent(call), ast.Expr)
            if method and method.name in REGISTRARS:
                continue  # a runner's own way of registering: the support runner answers its calls
            if isinstance(call.func, ast.Attribute) and is_statement:
                _Registration(file, context, call).replace()
        for method in file.nodes(ast.FunctionDef):
            if method.name == "register_training_hooks":
                _check_override(file, context, method)
        for call in file.calls_named("initialize"):
            if is_apex(file, call.func, "initialize"):
                _drop_apex(file, context, call)


class _Registration:
    def __init__(self, file: PythonFile, context: Context, call: ast.Call) -> None:
        self.file, self.context, self.call = file, context, call
        self.scope = file.enclosing(call, ast.FunctionDef) or file.tree
        self.found = accesses(file, context)
        self.reads = {one.steps[0].node for one in self.found if len(one.steps) == 1}
        self.method = last_name(call.func) or ""

    def replace(self) -> None:
        file, call = self.file, self.call
        assert isinstance(call.func, ast.Attribute)
        runner, statement = file.code(call.func.value), file.statement(call)
        if self.method == "register_training_hooks" and self.context.once(_is_overridden):
            self._keep_for_override()
            return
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
                self._report_built(value, section)
        cfg = config_in_reach(file, self.context, call)
        reads_hooks = any(one.path[0] == "custom_hooks" for one in self.found)
        if (
            self.method == "register_training_hooks"
            and cfg
            and not reads_hooks
            and not keyword(call, SECTIONS[-1], 6)
        ):
            lines.append(f"{runner}.register_custom_hooks({cfg}.get('custom_hooks'))")
        if lines:
            file.replace_statement(statement, "\n".join(lines))
        else:
            file.remove(statement, comments=False)
        prune(file, doomed)

    def _keep_for_override(self) -> None:
        """The runner's own method still chooses who updates; the config sets up the rest."""
        for position, section in enumerate(SECTIONS):
            value = keyword(self.call, section, position)
            if value is not None and section in SET_IN_CONFIG:
                if self._is_from_config(value, section):
                    self.file.replace(value, "None")
                else:
                    self._report_built(value, section)

    def _report_built(self, value: ast.expr, section: str) -> None:
        message = f"`{self.file.code(value)}` was built in code and passed as {section}"
        fix = "say the same in param_scheduler or default_hooks, or use register_hook()"
        self.context.report(Safety.MANUAL, self.file.path, value, message, fix)

    def _reads_of(self, value: ast.expr) -> int:
        names = self.file.nodes(ast.Name, self.scope)
        return sum(n.id == self.file.code(value) and isinstance(n.ctx, ast.Load) for n in names)

    def _is_from_config(self, value: ast.expr, section: str) -> bool:
        if isinstance(value, ast.Call) and value not in self.reads:
            return section == "optimizer_config" and self._builds_plain_hook(value)
        if isinstance(value, ast.IfExp):
            return all(self._is_from_config(one, section) for one in (value.body, value.orelse))
        # Passing None as the optimizer hook meant that nothing updates the parameters.
        is_none = isinstance(value, ast.Constant) and value.value is None
        return value in self.reads or (is_none and section != "optimizer_config")

    def _builds_plain_hook(self, call: ast.Call) -> bool:
        """Whether `optim_wrapper` does what this hook did, with nothing set in the code."""
        name = self.file.qualified(call.func) or dotted(call.func) or ""
        own = self.context.classes.get(name, self.file.path)
        stock = self.context.classes.resolve(name).rpartition(".")[2] in MMCV_OPTIMIZER_HOOKS
        return (
            (is_plain_update(self.context, own) if own else stock)
            and not call.args
            and all(one.arg in (None, "distributed") for one in call.keywords)
            and any(one.value in self.reads for one in call.keywords)
        )


def _is_overridden(context: Context) -> bool:
    return not context.once(runner_overrides).isdisjoint(
        ("register_training_hooks", "register_optimizer_hook")
    )


def _check_override(file: PythonFile, context: Context, method: ast.FunctionDef) -> None:
    """It now gets None for the sections that the config sets up, so it must only hand them on."""
    for name in file.nodes(ast.Name, method):
        is_section = name.id in SET_IN_CONFIG and isinstance(name.ctx, ast.Load)
        above = file.parent(name)
        call = file.parent(above) if isinstance(above, ast.keyword) else above
        callee = last_name(call.func) if isinstance(call, ast.Call) else None
        is_handed_on = callee in (*REGISTRARS, "build_hook") or isinstance(
            above, ast.Compare | ast.If | ast.BoolOp
        )
        if is_section and not is_handed_on:
            message = f"{name.id} is None here now: the config sets up that part by itself"
            fix = "read param_scheduler or default_hooks from self.cfg"
            context.report(Safety.MANUAL, file.path, name, message, fix)


def _drop_apex(file: PythonFile, context: Context, call: ast.Call) -> None:
    """Remove the set-up of apex, where the config switched it on."""
    reads = {a.root for a in accesses(file, context) if a.path[0] in ("optimizer_config", "fp16")}
    scope = file.enclosing(call, ast.FunctionDef) or file.tree

    def is_switch(test: ast.expr) -> bool:
        names = (one.id for one in file.nodes(ast.Name, test))
        sources = [test, *(one for name in names for one in assignments_to(file, scope, name))]
        return any(node in reads for source in sources for node in ast.walk(source))

    guards = (one for one in file.ancestors(call) if isinstance(one, ast.If))
    switches = [one for one in guards if not one.orelse and is_switch(one.test)]
    if switches := [one for one in switches if _sets_up_apex(file, one)]:
        gone = prune(file, switches[-1:])
        _drop_guarded_import(file, gone)
        message = "apex is no longer used: a config turns mixed precision on with AmpOptimWrapper"
        context.report(Safety.REVIEW, file.path, call, message, "compare a short run's losses")
    else:
        fix = "delete this call, and set optim_wrapper.type='AmpOptimWrapper' in the config"
        context.report(Safety.MANUAL, file.path, call, "mmengine does not scale apex's losses", fix)


def _sets_up_apex(file: PythonFile, statement: ast.stmt) -> bool:
    match statement:
        case ast.If() | ast.For():
            return all(_sets_up_apex(file, one) for one in (*statement.body, *statement.orelse))
        case ast.Assign([ast.Attribute(attr="fp16_enabled")]) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Assign(value=ast.Call(function)) | ast.Expr(ast.Call(function)):
            return is_apex(file, function) or last_name(function) in ("print", "info")
    return False


def _drop_guarded_import(file: PythonFile, gone: set[ast.AST]) -> None:
    """Remove `try: import apex`, with its complaint, once nothing else in the file uses apex."""
    uses = (n for n in file.nodes(ast.Name) if (file.qualified(n) or "").split(".")[0] == "apex")
    if all(node in gone or isinstance(node.ctx, ast.Store) for node in uses):
        imports = [file.statement(a) for a, name in file.imported() if name.split(".")[0] == "apex"]
        for guard in file.nodes(ast.Try):
            if all(one in imports for one in guard.body):
                file.remove(guard)
