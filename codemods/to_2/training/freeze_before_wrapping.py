"""The order of freezing and wrapping."""

import ast
import re
from textwrap import dedent

from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER
from migrate.api import Context, Example, PythonFile, Safety, Shape, last_name

_FREEZES = re.compile(r"\.requires_grad\s*=[^=]|\.requires_grad_\(")


class FreezeBeforeWrapping(OwnCodeCodemod):
    """Wrap the model only after its layers have been frozen.

    DistributedDataParallel decides when it is built which parameters to wait for and to average.
    One frozen later stalls it, and one thawed later silently differs between the ranks.
    """

    id = "freeze-before-wrapping"
    version = "2.0"
    shapes = (Shape.FORK,)
    triggers = ("MMDistributedDataParallel",)
    examples = (
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def build_optimizer(model):
                for parameter in model.parameters():
                    parameter.requires_grad = parameter.dim() > 1

            def train(model):
                # put the model on the GPU
                model = MMDistributedDataParallel(model)

                optimizer = build_optimizer(model)
                run(model, optimizer)
            """,
            """
            from mmcv.parallel import MMDistributedDataParallel

            def build_optimizer(model):
                for parameter in model.parameters():
                    parameter.requires_grad = parameter.dim() > 1

            def train(model):
                optimizer = build_optimizer(model)
                # put the model on the GPU
                model = MMDistributedDataParallel(model)
                run(model, optimizer)
            """,
        ),
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def train(model):
                model = MMDistributedDataParallel(model)
                model.module.backbone.requires_grad_(False)
            """,
            """
            from mmcv.parallel import MMDistributedDataParallel

            def train(model):
                model.backbone.requires_grad_(False)
                model = MMDistributedDataParallel(model)
            """,
        ),
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def train(model):
                model = MMDistributedDataParallel(model)
                for name, parameter in model.named_parameters():
                    parameter.requires_grad = name.startswith('module.head')
            """,
            findings=(Safety.MANUAL,),
        ),
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def train(model):
                model.requires_grad_(False)
                model = MMDistributedDataParallel(model)
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls(*DISTRIBUTED_WRAPPER):
            assignment = file.parent(call)
            if not isinstance(assignment, ast.Assign):
                continue
            wrapping = _with_its_alternative(file, assignment)
            block = file.block(wrapping)
            later = block[block.index(wrapping) + 1 :]
            freezing = [one for one in later if _FREEZES.search(_code_run_by(file, one, context))]
            if not freezing:
                continue
            between = later[: later.index(freezing[-1]) + 1]
            model = file.code(assignment.targets[0])
            if _can_cross(file, call, model, between, context):
                _move(file, wrapping, between, model)
            else:
                message = "layers are frozen or thawed after the model was wrapped"
                fix = (
                    "do that before MMDistributedDataParallel is built, on names without `module.`"
                )
                context.report(Safety.MANUAL, file.path, freezing[0], message, fix)


def _with_its_alternative(file: PythonFile, assignment: ast.Assign) -> ast.stmt:
    """`if distributed: wrap, else: wrap` moves as one."""
    choice = file.parent(assignment)
    if (
        isinstance(choice, ast.If)
        and choice.orelse
        and "DataParallel" in file.code(choice.orelse[-1])
    ):
        return choice
    return assignment


def _code_run_by(file: PythonFile, statement: ast.stmt, context: Context) -> str:
    """The statement's text, and that of the project's functions that it calls."""
    texts = [ast.unparse(statement)]
    for call in file.nodes(ast.Call, statement):
        module, _, name = context.classes.resolve(file.qualified(call.func) or "").rpartition(".")
        home = context.classes.module(module)
        body = home.tree.body if home else []
        texts += [ast.unparse(f) for f in body if isinstance(f, ast.FunctionDef) and f.name == name]
        if re.search("freeze|frozen", last_name(call.func) or ""):
            texts.append(".requires_grad_(")
    return "\n".join(texts)


def _can_cross(
    file: PythonFile, call: ast.Call, model: str, between: list[ast.stmt], context: Context
) -> bool:
    """Whether the statements mean the same for the bare model as for the wrapped one."""
    if not call.args or model not in map(file.code, file.nodes(ast.Name, call.args[0])):
        return False
    for statement in between:
        own = ast.unparse(statement)
        code = _code_run_by(file, statement, context)
        needs_wrapper = re.search(r"\.module\b", code.removeprefix(own)) and "'module')" not in code
        if needs_wrapper or re.search(r"'module\.|Runner\(", code):
            return False
    return True


def _move(file: PythonFile, wrapping: ast.stmt, between: list[ast.stmt], model: str) -> None:
    start = file.line_start(file.line_with_comments(wrapping))
    code = dedent(file.text[start : file.line_start((wrapping.end_lineno or 0) + 1)])
    file.remove(wrapping, comments=True)
    file.insert_after(between[-1], code)
    for statement in between:
        for node in file.nodes(ast.Attribute, statement):
            if node.attr == "module" and file.code(node.value) == model:
                file.replace(node, model)
