"""The order of freezing and wrapping."""

import ast
from textwrap import dedent

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.tracing import Code, code_run_by
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER, RUNNERS
from migrate.api import Context, Example, PythonFile, Safety, Shape, dotted, last_name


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
            model = file.code(assignment.targets[0])
            freezing = [one for one in later if _freezes(_code_run(file, one, model, context))]
            if not freezing:
                continue
            between = later[: later.index(freezing[-1]) + 1]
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
    if isinstance(choice, ast.If) and choice.orelse:
        wrappers = ("MMDataParallel", "MMDistributedDataParallel", "DataParallel")
        return choice if file.mentions(*wrappers, within=choice.orelse[-1]) else assignment
    return assignment


def _code_run(file: PythonFile, statement: ast.stmt, model: str, context: Context) -> list[Code]:
    """With the methods of the model that it calls, whichever class that is."""
    found = code_run_by(context, file, statement)
    for call in file.nodes(ast.Call, statement):
        name = last_name(call.func)
        # `train()` freezes again only what the constructor has frozen.
        if (dotted(call.func) or "").startswith(f"{model}.") and name not in ("train", "eval"):
            for info in (one for one in context.classes if name in one.methods):
                found += code_run_by(context, info.file, info.methods[name or ""])
    return found


def _freezes(run: list[Code]) -> bool:
    nodes = (node for file, code in run for node in file.nodes(ast.Attribute, code))
    return any(
        node.attr == "requires_grad_"
        or (node.attr == "requires_grad" and isinstance(node.ctx, ast.Store))
        for node in nodes
    )


def _can_cross(
    file: PythonFile, call: ast.Call, model: str, between: list[ast.stmt], context: Context
) -> bool:
    """Whether the statements mean the same for the bare model as for the wrapped one."""
    if not call.args or model not in map(file.code, file.nodes(ast.Name, call.args[0])):
        return False
    for home, code in (one for step in between for one in _code_run(file, step, model, context)):
        texts = [str(one.value) for one in home.nodes(ast.Constant, code)]
        unwraps = code not in between and home.mentions("module", within=code)
        if unwraps and "module" not in texts:  # without asking `hasattr(model, 'module')`
            return False
        if any(one.startswith("module.") for one in texts) or home.mentions(*RUNNERS, within=code):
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
