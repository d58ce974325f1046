"""Recognising the runner and the wrappers in a training function."""

import ast
import re

from migrate.api import PythonFile, last_name

OLD_RUNNER = ("mmcv.runner.Runner", "mmcv.runner.runner.Runner")
DISTRIBUTED_WRAPPER = (
    "mmcv.parallel.MMDistributedDataParallel",
    "mmcv.parallel.distributed.MMDistributedDataParallel",
)


def trains(file: PythonFile, node: ast.AST) -> bool:
    """Whether the function around `node` sets up training, and not only a test."""
    scope = file.enclosing(node, ast.FunctionDef) or file.tree
    names = (last_name(call.func) or "" for call in file.nodes(ast.Call, scope))
    return any(re.search(r"[Rr]unner|optimizer|^backward$", name) for name in names)


def config_variable(file: PythonFile, node: ast.AST) -> str | None:
    """The name under which the function around `node` holds the config."""
    function = file.enclosing(node, ast.FunctionDef)
    names = file.bindings(function)
    return next((name for name in ("cfg", "config") if name in names), None)
