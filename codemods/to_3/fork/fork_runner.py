import ast

from codemods.shared.config_uses import Access, accesses, config_in_reach, is_config
from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_3.training_parts import RUNNERS, is_own_runner, own_runners, runner_overrides
from migrate.api import ClassInfo, Context, Example, PythonFile, Safety, Shape, keyword

LENGTHS = (("total_epochs",), ("runner", "max_epochs"))
#: The config's `param_scheduler` and `default_hooks` do what these did.
NEVER_CALLED = (
    *("register_lr_hook", "register_lr_hooks", "register_momentum_hook"),
    *("register_checkpoint_hook", "register_logger_hooks"),
)
#: mmengine's loop by steps has no place for these.
NEVER_CALLED_BY_STEPS = ("run", "train", "val")


class RunnerCalls(OwnCodeCodemod):
    """Hand the config to a fork's runner, which is now mmengine's.

    The training function still builds the model, the data loaders and the optimizer, and
    registers its hooks. The runner in the support package subclasses mmengine's `Runner`, and
    takes its loop, schedule and hooks from the config. A runner of the fork's own keeps its
    constructor and its methods.
    """

    id = "fork-runner"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("unner", "workflow")
    examples = (
        Example(
            """
            from mmcv.runner import EpochBasedRunner, build_runner


            def train(model, loaders, cfg):
                runner = EpochBasedRunner(model, work_dir=cfg.work_dir)
                other = build_runner(cfg.runner, default_args=dict(model=model))
                runner.run(loaders, cfg.workflow)
            """,
            """
            from mmcv.runner import EpochBasedRunner, build_runner


            def train(model, loaders, cfg):
                runner = EpochBasedRunner(model, work_dir=cfg.work_dir, cfg=cfg)
                other = build_runner(cfg, default_args=dict(model=model))
                runner.run(loaders)
            """,
        ),
        Example(
            """
            from mmcv.runner import IterBasedRunner


            class TwoPhase(IterBasedRunner):
                def run(self, loaders, workflow):
                    pass
            """,
            findings=(Safety.MANUAL,),
        ),
        Example("from jobs import Runner\n\nRunner(cfg.work_dir).run()\n"),
    )

    def run(self, context: Context) -> None:
        super().run(context)
        for info in own_runners(context):
            if context.selected(info.file.path):
                _check_overrides(context, info)
        if context.project.package_path and not context.record.outcome:
            context.describe_outcome(
                "The fork keeps its own models, data code and checkpoints, and runs them on "
                f"mmengine through {context.project.package_path}/compat/. It is not mmdet 3 code."
            )

    def visit(self, file: PythonFile, context: Context) -> None:
        reads: dict[ast.AST | None, Access] = {a.steps[-1].node: a for a in accesses(file, context)}
        lengths = [node for node, one in reads.items() if one.path in LENGTHS]
        for call in file.nodes(ast.Call):
            name = context.classes.resolve(file.qualified(call.func) or "", file.path)
            if name.startswith("mmcv.") and name.endswith(".build_runner"):
                section = keyword(call, "cfg", 0) or call
                if section in reads and reads[section].path == ("runner",):
                    file.replace(section, file.code(reads[section].root))
                elif not is_config(file, context, section):
                    _report_no_config(file, context, call)
            elif _builds_runner(context, file, name):
                if (given := keyword(call, "cfg")) is None:
                    _pass_config(file, context, call, lengths)
                elif not is_config(file, context, given):
                    _report_no_config(file, context, call)
        # A project's own `run` keeps its arguments.
        for call in () if "run" in context.once(runner_overrides) else file.calls_named("run"):
            phases = reads.get(keyword(call, "workflow", 1))
            if phases and phases.path == ("workflow",):
                with file.edit_call(call) as edit:
                    edit.name_positionals(["workflow", "max_epochs"], start=1)
                    edit.remove("workflow")
                    if keyword(call, "max_epochs", 2) in lengths:
                        edit.remove("max_epochs")


def _builds_runner(context: Context, file: PythonFile, name: str) -> bool:
    if name.startswith("mmcv."):
        return name.rpartition(".")[2] in RUNNERS
    info = context.classes.get(name, file.path)
    return info is not None and is_own_runner(context, info)


def _pass_config(
    file: PythonFile, context: Context, call: ast.Call, lengths: list[ast.AST | None]
) -> None:
    if (cfg := config_in_reach(file, context, call)) is None:
        _report_no_config(file, context, call)
        return
    with file.edit_call(call) as edit:
        if keyword(call, "max_epochs") in lengths:
            edit.remove("max_epochs")
        edit.set("cfg", cfg)


def _report_no_config(file: PythonFile, context: Context, call: ast.Call) -> None:
    message = "this runner is built without the config, from which it now takes its settings"
    fix = "pass the whole config as `cfg`"
    context.report(Safety.MANUAL, file.path, call, message, fix)


def _check_overrides(context: Context, info: ClassInfo) -> None:
    by_epoch = context.classes.inherits(info, "EpochBasedRunner", "Runner")
    uncalled = NEVER_CALLED if by_epoch else (*NEVER_CALLED, *NEVER_CALLED_BY_STEPS)
    for name, method in info.methods.items():
        if name in uncalled:
            message = f"{info.name}.{name} replaces a part of mmcv's loop that mmengine's lacks"
            fix = "move what it adds into a hook, and delete the method"
            context.report(Safety.MANUAL, info.file.path, method, message, fix)
