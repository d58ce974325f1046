"""Recognising the runner and the wrappers in a training function."""

import ast

from codemods.shared.tracing import reaches
from migrate.api import Context, PythonFile

FIND_UNUSED = "find_unused_parameters"
OLD_RUNNER = ("mmcv.runner.Runner", "mmcv.runner.runner.Runner")
DISTRIBUTED_WRAPPER = (
    "mmcv.parallel.MMDistributedDataParallel",
    "mmcv.parallel.distributed.MMDistributedDataParallel",
)
RUNNERS = ("Runner", "EpochBasedRunner", "IterBasedRunner", "build_runner")


def trains(file: PythonFile, node: ast.AST, context: Context) -> bool:
    """Whether the function around `node` sets up training, and not only a test."""
    scope = file.enclosing(node, ast.FunctionDef) or file.tree
    return reaches(context, file, scope, *RUNNERS, "register_hook", "optimizer", "backward")


def is_current_gpu(file: PythonFile, node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and file.qualified(node.func) == "torch.cuda.current_device"
