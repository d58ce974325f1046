"""Arithmetic in place on what a ReLU returned."""

import ast
import re

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, last_name

OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_ACTIVATED = re.compile(r"\bConvModule\(|\bReLU\(")
_OTHER_ACTIVATION = re.compile(r"\b(activation|act_cfg)=(?!.*(?i:relu))")
_HEAD = """
class Head(nn.Module):
    def __init__(self):
        self.convs = nn.ModuleList([ConvModule(8, 8, 1), ConvModule(8, 8, 1)])
        self.norm = nn.BatchNorm2d(8)

    def forward(self, a, b):
        x = {}
        {}
        return x
"""


class ReluOutputs(OwnCodeCodemod):
    """Write `x = x + y` where `x += y` would overwrite the output of a ReLU.

    Newer torch keeps that output for the backward pass, and stops with "modified by an inplace
    operation". The result is the same.
    """

    id = "relu-outputs"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("ConvModule(", "ReLU(", "relu(")
    examples = (
        Example(
            _HEAD.format("self.convs[0](a)", "x *= b + 1"),
            _HEAD.format("self.convs[0](a)", "x = x * (b + 1)"),
        ),
        Example(_HEAD.format("self.norm(a)", "x += b")),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for update in file.nodes(ast.AugAssign) if re.search(r"[-+*/]= ", file.text) else ():
            operator = OPERATORS.get(type(update.op))
            if (
                operator
                and isinstance(update.target, ast.Name)
                and _holds_relu_output(file, update)
            ):
                name, value = update.target.id, file.code(update.value)
                is_atom = isinstance(
                    update.value, ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.Constant
                )
                file.replace(
                    update, f"{name} = {name} {operator} {value if is_atom else f'({value})'}"
                )


def _holds_relu_output(file: PythonFile, update: ast.AugAssign) -> bool:
    function = file.enclosing(update, ast.FunctionDef)
    earlier = [
        one.value
        for one in (file.nodes(ast.Assign, function) if function else ())
        if one.lineno < update.lineno and file.code(one.targets[0]) == file.code(update.target)
    ]
    if not earlier or not isinstance(earlier[-1], ast.Call):
        return False
    layer = earlier[-1].func
    while isinstance(layer, ast.Subscript):
        layer = layer.value
    owner = file.enclosing(update, ast.ClassDef)
    return last_name(layer) == "relu" or bool(
        owner and _ends_in_relu(file, owner, file.code(layer))
    )


def _ends_in_relu(file: PythonFile, owner: ast.ClassDef, layer: str) -> bool:
    """Whether the class builds this attribute from layers that end in one, directly or by name."""
    statements = [*file.nodes(ast.Assign, owner), *file.nodes(ast.Expr, owner)]
    texts = [ast.unparse(statement) for statement in statements]
    built = [text for text in texts if re.match(rf"{re.escape(layer)}( = |\.append\()", text)]
    for text in built:
        for part in re.findall(r"\.(?:append|add_module)\((?:.*, )?(\w+)\)$", text):
            made = re.compile(rf"{part}( = |\.add_module\()")
            built += [one for one in texts if made.match(one) and one not in built]
    return any(_ACTIVATED.search(text) and not _OTHER_ACTIVATION.search(text) for text in built)
