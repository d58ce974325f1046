import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import assignments_to
from migrate.api import Context, Example, PythonFile, Safety, Shape, dotted, last_name

#: Methods that mmengine's runner calls with other arguments, or not at all.
_CHANGED = ("resume", "train", "val", "run_iter", "call_hook")


class RunnerPatches(OwnCodeCodemod):
    """Report a method of the runner that the project replaces while it runs.

    The replacement was written for mmcv's arguments, and would fail only when it is first called.
    `save_checkpoint` still gets those arguments, so it may be replaced.
    """

    id = "runner-patches"
    version = "3.0"
    shapes = (Shape.FORK,)
    safety = Safety.MANUAL
    triggers = ("unner",)
    examples = (
        Example("runner.save_checkpoint = copying\n"),
        Example("loop = build_runner(cfg)\nloop.resume = skip\n", findings=(Safety.MANUAL,)),
        Example("runner.timestamp = timestamp\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for use in file.nodes(ast.Attribute):
            is_patch = use.attr in _CHANGED and isinstance(use.ctx, ast.Store)
            if is_patch and _is_runner(file, use.value):
                message = f"this replaces the runner's {use.attr}, which mmengine calls differently"
                fix = "delete the patch, or move what it adds into a hook"
                context.report(Safety.MANUAL, file.path, use, message, fix)


def _is_runner(file: PythonFile, holder: ast.expr) -> bool:
    """A variable is known by what it was given; a parameter or class only by its name."""
    scope = file.enclosing(holder, ast.FunctionDef) or file.tree
    values = [one.value for one in assignments_to(file, scope, dotted(holder) or "")] or [holder]
    names = (last_name(getattr(value, "func", value)) or "" for value in values)
    return any(name.lower().endswith("runner") for name in names)
