"""The hook that averaged gradients when the wrapper did not."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import prune
from codemods.shared.tracing import code_run_by
from codemods.to_2.training.training_code import DISTRIBUTED_WRAPPER
from migrate.api import Context, Example, Origin, PythonFile, Shape, last_name

_DEPRECATED_WRAPPER = "mmcv.parallel.distributed_deprecated.MMDistributedDataParallel"
_WRAPPING = {"mmdet/train.py": "import mmcv\n\nmmcv.parallel.MMDistributedDataParallel(model)\n"}
_AVERAGE = """
def allreduce_grads(parameters):
    for p in parameters:
        dist.all_reduce(p.grad.div_(dist.get_world_size()))
"""
_HOOK = """
from mmdet.core import allreduce_grads

class DistOptimizerHook(OptimizerHook):
    def after_train_iter(self, runner):
        runner.outputs['loss'].backward()
        # average the gradients
        if self.distributed:
            allreduce_grads(runner.model.parameters())
        runner.optimizer.step()
"""


class ManualAllReduce(OwnCodeCodemod):
    """Drop the optimizer hook's own all-reduce of gradients, which the wrapper now does.

    A project that does not use mmcv's current wrapper keeps it. So does a function that does more
    than average: a second all-reduce of equal gradients only costs time.
    """

    id = "manual-all-reduce"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("after_train_iter",)
    examples = (
        Example(
            _HOOK,
            """
            class DistOptimizerHook(OptimizerHook):
                def after_train_iter(self, runner):
                    runner.outputs['loss'].backward()
                    runner.optimizer.step()
            """,
            given={**_WRAPPING, "mmdet/core.py": _AVERAGE},
        ),
        Example(_HOOK, given={**_WRAPPING, "mmdet/core.py": _AVERAGE + "        p.grad.sign_()\n"}),
        Example(_HOOK, given={"mmdet/core.py": _AVERAGE}),
    )

    def run(self, context: Context) -> None:
        files = context.python_files("MMDistributedDataParallel")
        is_wrapped = any(file.references(*DISTRIBUTED_WRAPPER) for file in files)
        if is_wrapped and not any(file.references(_DEPRECATED_WRAPPER) for file in files):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.nodes(ast.Call):
            method, statement = file.enclosing(call, ast.FunctionDef), file.parent(call)
            in_update = method and method.name == "after_train_iter"
            if (
                in_update
                and isinstance(statement, ast.Expr)
                and _only_averages(file, call, context)
            ):
                prune(file, [statement])


def _only_averages(file: PythonFile, call: ast.Call, context: Context) -> bool:
    _, *run = code_run_by(context, file, call)
    if not run:
        source = context.classes.resolve(file.qualified(call.func) or "")
        return source.startswith("mmcv.") and source.endswith(".allreduce_grads")
    names = [(home.path, getattr(function, "name", "")) for home, function in run]
    if all(context.origin(*one) is Origin.STOCK for one in names):
        return names[0][1] == "allreduce_grads"
    nodes = [node for _, function in run for node in ast.walk(function)]
    called = {last_name(node.func) for node in nodes if isinstance(node, ast.Call)}
    computes = any(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes)
    is_plain = called == {"all_reduce", "div_", "get_world_size"} and not computes
    return is_plain and "grad" in map(last_name, nodes)
