"""Torch calls that still run and now give other numbers."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety, keyword, last_name

INTEGER_RESULTS = {"long", "int", "argmax", "argmin", "argsort", "nonzero"}
VALUES_AND_INDICES = {"topk", "sort", "max", "min"}
SAME_TYPE = {"view", "reshape", "squeeze", "unsqueeze", "flatten", "contiguous", "clamp", "cpu"}
ALIGN_CORNERS_POSITION = {
    "torch.nn.functional.grid_sample": 4,
    "torch.nn.functional.affine_grid": 2,
}


class TorchArithmetic(OwnCodeCodemod):
    """Point at integer division and grid sampling, whose meaning torch has changed.

    Up to torch 1.4, `/` on integer tensors dropped the remainder. Up to 1.2, `grid_sample` and
    `affine_grid` aligned corners by default. Which was meant depends on the torch that the authors
    used, so the code is left alone. Only divisions whose type shows within one function are found.
    """

    id = "torch-arithmetic"
    version = "2.4"
    safety = Safety.REVIEW
    triggers = (*(f".{name}(" for name in INTEGER_RESULTS | VALUES_AND_INDICES), "grid")
    examples = (
        Example(
            """
            def rows(heatmap, width):
                scores, indices = heatmap.topk(100)
                return indices / width
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            "import torch.nn.functional as F\n\nF.grid_sample(x, grid)\n", findings=(Safety.REVIEW,)
        ),
        Example(
            """
            def rows(heatmap, width):
                scores, indices = heatmap.topk(100)
                indices = indices.float()
                return indices / width, scores / 2
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for node in file.nodes(ast.BinOp):
            if isinstance(node.op, ast.Div) and _is_integer_tensor(file, node.left):
                message = (
                    "this divides an integer tensor, which dropped the remainder up to torch 1.4"
                )
                fix = "if that was meant, write torch.div(a, b, rounding_mode='trunc')"
                context.report(Safety.REVIEW, file.path, node, message, fix)
        for name, position in ALIGN_CORNERS_POSITION.items():
            for call in file.calls(name):
                is_decided = keyword(call, "align_corners", position) or file.mentions(
                    "__version__"
                )
                if not is_decided:
                    message = f"{last_name(call.func)} aligned corners by default up to torch 1.2"
                    fix = "pass align_corners=True if the model was trained on torch 1.2 or older"
                    context.report(Safety.REVIEW, file.path, call, message, fix)


def _is_integer_tensor(file: PythonFile, node: ast.expr) -> bool:
    if isinstance(node, ast.Subscript):
        return _is_integer_tensor(file, node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if (file.qualified(node.func) or "").startswith("numpy"):
            return False
        keeps_type = node.func.attr in SAME_TYPE and _is_integer_tensor(file, node.func.value)
        return keeps_type or node.func.attr in INTEGER_RESULTS
    return isinstance(node, ast.Name) and _was_assigned_integers(file, node)


def _was_assigned_integers(file: PythonFile, use: ast.Name) -> bool:
    scope = file.enclosing(use, ast.FunctionDef) or file.tree
    line = file.statement(use).lineno
    stores = [
        name
        for name in file.nodes(ast.Name, scope)
        if name.id == use.id and isinstance(name.ctx, ast.Store) and name.lineno < line
    ]
    assignment = file.statement(stores[-1]) if stores else None
    if not isinstance(assignment, ast.Assign):
        return False
    target, value = assignment.targets[0], assignment.value
    if isinstance(target, ast.Tuple):
        is_pair = isinstance(value, ast.Call) and last_name(value.func) in VALUES_AND_INDICES
        return is_pair and target.elts[-1] is stores[-1]
    return _is_integer_tensor(file, value)
