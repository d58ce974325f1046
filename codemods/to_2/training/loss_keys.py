"""Logged losses across ranks."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from migrate.api import Context, Example, PythonFile, Shape, last_name


class LossKeys(OwnCodeCodemod):
    """Give every rank the same loss keys before they are averaged for the log.

    Loss parsing all-reduces once a key. A rank without boxes has fewer keys, so the ranks pair the
    wrong calls and hang, abort, or fail "loss log variables are different across GPUs". The missing
    keys are logged as zero; the loss that is trained on does not change.
    """

    id = "loss-keys"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("all_reduce",)
    examples = (
        Example(
            """
            import torch.distributed as dist

            def parse_losses(log_vars):
                for name, value in log_vars.items():
                    dist.all_reduce(value)
            """,
            """
            import torch.distributed as dist

            from mmdet.compat.loss_keys import same_keys_on_all_ranks

            def parse_losses(log_vars):
                log_vars = same_keys_on_all_ranks(log_vars)
                for name, value in log_vars.items():
                    dist.all_reduce(value)
            """,
        ),
        Example(
            """
            def average_gradients(grads):
                for name, value in grads.items():
                    dist.all_reduce(value)
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for function in file.nodes(ast.FunctionDef):
            if "loss" not in function.name or "same_keys_on_all_ranks" in file.code(function):
                continue
            for loop in file.nodes(ast.For, function):
                values = _dictionary_of(loop)
                if values and file.calls_named("all_reduce", within=loop):
                    equalise = use_support(context, file, "loss_keys.same_keys_on_all_ranks")
                    first = _first_collective(file, loop, values)
                    file.insert_before(first, f"{values} = {equalise}({values})")
                    break


def _dictionary_of(loop: ast.For) -> str | None:
    iterated = loop.iter
    if isinstance(iterated, ast.Call) and last_name(iterated.func) in ("items", "keys"):
        return getattr(getattr(iterated.func, "value", None), "id", None)
    # Iterating a bare name is iterating keys only if the loop looks them up.
    name = getattr(iterated, "id", None)
    lookups = (node.value for node in ast.walk(loop) if isinstance(node, ast.Subscript))
    return name if name in map(last_name, lookups) else None


def _first_collective(file: PythonFile, loop: ast.For, values: str) -> ast.stmt:
    """The loop, or the check of the key count that later releases put before it."""
    checks = (
        one
        for one in file.block(loop)
        if file.calls_named("all_reduce", within=one) and f"len({values})" in file.code(one)
    )
    return next((one for one in checks if one.lineno < loop.lineno), loop)
