"""Averaging an integer tensor over the ranks."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile


class IntegerMeans(OwnCodeCodemod):
    """Let a function that averages its argument over the ranks still take a count.

    The GFL and ATSS heads of early 2.x pass an integer tensor to `reduce_mean`. Up to torch 1.5,
    `div_` dropped the remainder; now it raises, and only in a distributed run.
    """

    id = "integer-means"
    version = "2.7"
    triggers = ("all_reduce",)
    examples = (
        Example(
            """
            def mean(count):
                dist.all_reduce(count.div_(ranks))
            """,
            """
            def mean(count):
                rounding = None if count.is_floating_point() else 'trunc'
                dist.all_reduce(count.div_(ranks, rounding_mode=rounding))
            """,
        ),
        Example(
            """
            def average(gradients):
                for gradient in gradients:
                    dist.all_reduce(gradient.div_(ranks))
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("all_reduce"):
            function = file.enclosing(call, ast.FunctionDef)
            match call.args:
                case [ast.Call(ast.Attribute(ast.Name(tensor), "div_"), [ranks], []) as divide, *_]:
                    if not function or tensor not in (one.arg for one in function.args.args):
                        continue
                    mode = "rounding_" if "rounding" in file.bindings(function) else "rounding"
                    choice = f"{mode} = None if {tensor}.is_floating_point() else 'trunc'"
                    file.insert_before(file.statement(call), choice)
                    file.replace(divide, f"{tensor}.div_({file.code(ranks)}, rounding_mode={mode})")
