"""mmcv's first runner."""

import ast

from codemods.shared.config_uses import is_config
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import add_support, use_support
from codemods.to_2.training.training_code import OLD_RUNNER
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword

NEW_RUNNER = "mmcv.runner.EpochBasedRunner"
OLD_PARAMETERS = (
    "model",
    "batch_processor",
    "optimizer",
    "work_dir",
    "log_level",
    "logger",
    "meta",
)


class EpochRunner(OwnCodeCodemod):
    """Build an `EpochBasedRunner` in place of `Runner`, and give it the number of epochs.

    It wants a logger where the old one took a level, and an optimizer where that also took a dict.
    A subclass gets a base from the support package, with the old constructor and its helpers.
    """

    id = "epoch-runner"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("Runner",)
    examples = (
        Example(
            """
            from mmcv.runner import Runner


            def train(model, optimizer, loaders, cfg):
                runner = Runner(model, None, optimizer, cfg.work_dir, cfg.log_level)
                runner.run(loaders, cfg.workflow, cfg.epochs)
            """,
            """
            from mmcv.runner import EpochBasedRunner

            from mmdet.compat.run_log import run_logger


            def train(model, optimizer, loaders, cfg):
                runner = EpochBasedRunner(
                    model,
                    optimizer=optimizer,
                    work_dir=cfg.work_dir,
                    logger=run_logger(cfg.work_dir, cfg.log_level),
                    max_epochs=cfg.epochs)
                runner.run(loaders, cfg.workflow)
            """,
        ),
        Example(
            "from mmcv.runner import Runner\n\n\nclass Mine(Runner): ...\n",
            "from mmdet.compat.first_runner import Runner\n\n\nclass Mine(Runner): ...\n",
        ),
        Example("from mmengine.runner import Runner\n\nRunner(model, work_dir)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for node in file.references(*OLD_RUNNER):
            parent = file.parent(node)
            if isinstance(parent, ast.Call) and parent.func is node:
                _rebuild(file, parent, context)
                continue
            if isinstance(parent, ast.ClassDef) and isinstance(node, ast.Name):
                base = f"{add_support(context, 'first_runner')}.Runner"
                for alias, name in file.imported():
                    if name in OLD_RUNNER:
                        file.move_import(alias, base)
            elif isinstance(parent, ast.ClassDef):
                file.replace(node, use_support(context, file, "first_runner.Runner"))
            else:
                file.replace(node, file.require(NEW_RUNNER))
        for call in file.calls(NEW_RUNNER):
            if epochs := _take_epochs_from_run(file, call):
                with file.edit_call(call) as edit:
                    edit.set("max_epochs", epochs)


def _rebuild(file: PythonFile, call: ast.Call, context: Context) -> None:
    given = {
        name: file.code(value)
        for position, name in enumerate(OLD_PARAMETERS)
        if (value := keyword(call, name, position))
    }
    with file.edit_call(call) as edit:
        edit.rename(file.require(NEW_RUNNER))
        edit.name_positionals(OLD_PARAMETERS[1:], start=1)
        edit.remove("log_level")
        if given.get("batch_processor") == "None":
            edit.remove("batch_processor")
        optimizer = keyword(call, "optimizer", 2)
        if isinstance(optimizer, ast.Attribute) and is_config(file, context, optimizer.value):
            build, torch = file.require("mmcv.runner.obj_from_dict"), file.require("torch")
            parameters = f"dict(params={given['model']}.parameters())"
            edit.set("optimizer", f"{build}({given['optimizer']}, {torch}.optim, {parameters})")
        if given.get("logger", "None") == "None":
            arguments = filter(None, (given.get("work_dir", "None"), given.get("log_level")))
            logger = use_support(context, file, "run_log.run_logger")
            edit.set("logger", f"{logger}({', '.join(arguments)})")
        if epochs := _take_epochs_from_run(file, call):
            edit.set("max_epochs", epochs)


def _take_epochs_from_run(file: PythonFile, construction: ast.Call) -> str | None:
    """Remove the epoch count from the runner's one `run` call, if it is known this early."""
    assignment = file.parent(construction)
    function = file.enclosing(construction, ast.FunctionDef) or file.tree
    if not isinstance(assignment, ast.Assign) or keyword(construction, "max_epochs"):
        return None
    run = f"{dotted(assignment.targets[0])}.run"
    runs = [call for call in file.calls_named("run", within=function) if dotted(call.func) == run]
    epochs = keyword(runs[0], "max_epochs", 2) if len(runs) == 1 else None
    if not epochs or not (name := dotted(epochs)):
        return None
    nodes: list[ast.Name | ast.Attribute] = [
        *file.nodes(ast.Name, function),
        *file.nodes(ast.Attribute, function),
    ]
    assigned_later = (
        dotted(node)
        for node in nodes
        if isinstance(node.ctx, ast.Store) and node.lineno > construction.lineno
    )
    if any(f"{name}.".startswith(f"{later}.") for later in assigned_later):
        return None
    with file.edit_call(runs[0]) as edit:
        edit.remove("max_epochs", 2)
    return name
