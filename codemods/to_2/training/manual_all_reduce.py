"""The hook that averaged gradients when the wrapper did not."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import prune
from migrate.api import Context, Example, PythonFile, Shape


class ManualAllReduce(OwnCodeCodemod):
    """Drop the optimizer hook's own all-reduce of gradients, which the wrapper now does.

    A project that brings its own wrapper, or uses mmcv's deprecated one, keeps it.
    """

    id = "manual-all-reduce"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("allreduce_grads(",)
    examples = (
        Example(
            """
            class DistOptimizerHook(OptimizerHook):
                def after_train_iter(self, runner):
                    runner.outputs['loss'].backward()
                    # average the gradients
                    if self.distributed:
                        allreduce_grads(runner.model.parameters())
                    runner.optimizer.step()
            """,
            """
            class DistOptimizerHook(OptimizerHook):
                def after_train_iter(self, runner):
                    runner.outputs['loss'].backward()
                    runner.optimizer.step()
            """,
        ),
        Example(
            """
            class DistOptimizerHook(OptimizerHook):
                def after_train_iter(self, runner):
                    allreduce_grads(runner.model.parameters())
            """,
            given={"mmdet/wrapper.py": "class MMDistributedDataParallel(nn.Module): ...\n"},
        ),
    )

    def run(self, context: Context) -> None:
        own_wrapper = ("class MMDistributedDataParallel(nn.", "distributed_deprecated")
        if not context.code_paths(*own_wrapper):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("allreduce_grads"):
            method = file.enclosing(call, ast.FunctionDef)
            statement = file.statement(call)
            if method and method.name == "after_train_iter" and isinstance(statement, ast.Expr):
                prune(file, [statement])
