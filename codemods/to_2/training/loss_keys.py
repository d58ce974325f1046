"""Logged losses across ranks."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from codemods.shared.tracing import reaches
from migrate.api import Context, Example, PythonFile, Shape, dotted, last_name

_EQUALISE = "same_keys_on_all_ranks"


class LossKeys(OwnCodeCodemod):
    """Give every rank the same loss keys before they are averaged for the log.

    Loss parsing all-reduces once a key. A rank without boxes has fewer keys, so the ranks pair the
    wrong calls and hang, abort, or fail "loss log variables are different across GPUs". The missing
    keys are logged as zero; the loss that is trained on does not change.
    """

    id = "loss-keys"
    version = "2.x"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            import torch.distributed as dist

            def parse_losses(log_vars):
                for name, value in log_vars.items():
                    dist.all_reduce(value)
                    log_vars[name] = value.item()
            """,
            """
            import torch.distributed as dist

            from mmdet.compat.loss_keys import same_keys_on_all_ranks

            def parse_losses(log_vars):
                log_vars = same_keys_on_all_ranks(log_vars)
                for name, value in log_vars.items():
                    dist.all_reduce(value)
                    log_vars[name] = value.item()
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
        for loop in file.nodes(ast.For):
            function, values = file.enclosing(loop, ast.FunctionDef), _dictionary_of(loop)
            if not function or not values or file.mentions(_EQUALISE, within=function):
                continue
            # A zero can stand in for a logged number, but not for a gradient or a weight.
            is_logged = file.mentions("item", "mean", "float", within=function)
            if is_logged and reaches(context, file, loop, "all_reduce"):
                equalise = use_support(context, file, f"loss_keys.{_EQUALISE}")
                first = _first_collective(file, loop, values)
                file.insert_before(first, f"{values} = {equalise}({values})")


def _dictionary_of(loop: ast.For) -> str | None:
    iterated = loop.iter
    if isinstance(iterated, ast.Call) and last_name(iterated.func) in ("items", "keys"):
        return getattr(getattr(iterated.func, "value", None), "id", None)
    # Iterating a bare name is iterating keys only if the loop looks them up.
    if (name := getattr(iterated, "id", None)) is None:
        return None
    lookups = (node.value for node in ast.walk(loop) if isinstance(node, ast.Subscript))
    return name if name in map(last_name, lookups) else None


def _first_collective(file: PythonFile, loop: ast.For, values: str) -> ast.stmt:
    """The loop, or the check of the key count that later releases put before it."""
    for one in file.block(loop)[: file.block(loop).index(loop)]:
        counted = (dotted(call.args[0]) for call in file.calls_named("len", within=one))
        if file.calls_named("all_reduce", within=one) and values in counted:
            return one
    return loop
