import ast

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, last_name

AUTOCAST_INSIDE = {"force_fp32": False, "auto_fp16": True}
_DECORATOR = """
import torch


def force_fp32(apply_to=None):
    def decorate(method):
        def call(*args):
            if not args[0].fp16_enabled:
                return method(*args)
            {}
            return output
        return call
    return decorate
"""
_CALL = "output = method(*to_float(args, apply_to))"
_MENDED = f"with torch.autocast('cuda', enabled=False):\n                {_CALL}"


class Precision(OwnCodeCodemod):
    """Make a fork's own `force_fp32` switch autocast off, and its `auto_fp16` on again.

    Up to 2.4 mixed precision meant a model of halves, so casting the arguments was enough. Under
    autocast the method would go back to half precision at its first convolution or product.
    """

    id = "fork-precision"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("fp16_enabled",)
    examples = (
        Example(_DECORATOR.format(_CALL), _DECORATOR.format(_MENDED)),
        Example(_DECORATOR.format(_MENDED)),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for outer in file.nodes(ast.FunctionDef):
            if outer.name not in AUTOCAST_INSIDE or file.calls_named("autocast", within=outer):
                continue
            inner = [one for one in file.nodes(ast.FunctionDef, outer) if one is not outer]
            decorated = [argument.arg for one in inner[:1] for argument in one.args.args[:1]]
            calls = [c for c in file.nodes(ast.Call, outer) if last_name(c.func) in decorated]
            # An earlier call is the way out when mixed precision is off.
            for statement in map(file.statement, calls[-1:]):
                body = file.code(statement).replace(f"\n{file.indent(statement)}", "\n    ")
                switch = f"autocast('cuda', enabled={AUTOCAST_INSIDE[outer.name]})"
                file.replace_statement(
                    statement, f"with {file.require('torch')}.{switch}:\n    {body}"
                )
