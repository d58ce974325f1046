"""Arithmetic in place on what a ReLU returned."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import assignments_to
from codemods.shared.tracing import values_of
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword, last_name

OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_ATOMS = ast.Name | ast.Call | ast.Attribute | ast.Subscript | ast.Constant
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
    triggers = ("ConvModule", "ReLU", "relu")
    examples = (
        Example(
            _HEAD.format("self.convs[0](a)", "x *= b + 1"),
            _HEAD.format("self.convs[0](a)", "x = x * (b + 1)"),
        ),
        Example(_HEAD.format("self.norm(a)", "x += b")),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for update in file.nodes(ast.AugAssign):
            operator, target = OPERATORS.get(type(update.op)), update.target
            if operator and isinstance(target, ast.Name) and _holds_relu_output(file, target):
                value = file.code(update.value)
                operand = value if isinstance(update.value, _ATOMS) else f"({value})"
                file.replace(update, f"{target.id} = {target.id} {operator} {operand}")


def _holds_relu_output(file: PythonFile, variable: ast.Name) -> bool:
    match values_of(file, variable), file.enclosing(variable, ast.ClassDef):
        case [*_, ast.Call(layer)], owner:
            while isinstance(layer, ast.Subscript):
                layer = layer.value
            made = _made_of(file, owner, dotted(layer) or "") if owner else []
            return last_name(layer) == "relu" or any(_ends_in_relu(file, one) for one in made)
    return False


def _made_of(file: PythonFile, owner: ast.ClassDef, layer: str) -> list[ast.Call]:
    """The calls from which the class builds this attribute, directly or through variables."""
    holders, parts = [layer], []
    for holder in holders:
        given = [one.value for one in assignments_to(file, owner, holder)]
        for call in file.calls_named("append", "add_module", within=owner):
            given += (
                call.args[-1:] if dotted(call.func) == f"{holder}.{last_name(call.func)}" else []
            )
        holders += {one.id for one in given if isinstance(one, ast.Name)}.difference(holders)
        parts += given
    return [call for part in parts for call in file.nodes(ast.Call, part)]


def _ends_in_relu(file: PythonFile, layer: ast.Call) -> bool:
    if last_name(layer.func) != "ConvModule":
        return last_name(layer.func) == "ReLU"
    activation = keyword(layer, "act_cfg") or keyword(layer, "activation")
    return not activation or file.mentions("relu", "ReLU", "LeakyReLU", within=activation)
