import ast

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety, Shape, last_name

TEST_LOOPS = ("single_gpu_test", "multi_gpu_test")


class ForkFaults(OwnCodeCodemod):
    """Name what will not work in a migrated fork although no edit is due.

    That is a fault that forks bring with them: a test loop that was changed to return several
    things, while the evaluation hook still expects one list.
    """

    id = "fork-loose-ends"
    version = "3.0"
    safety = Safety.REVIEW
    shapes = (Shape.FORK,)
    triggers = TEST_LOOPS
    examples = (
        Example(
            """
            def multi_gpu_test(model):
                return results, metas


            class DistEvalHook(Hook):
                def after_train_epoch(self, runner):
                    results = multi_gpu_test(runner.model)
                    self.evaluate(runner, results)
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            """
            def multi_gpu_test(model):
                return results


            class DistEvalHook(Hook):
                def after_train_epoch(self, runner):
                    results = multi_gpu_test(runner.model)
                    self.evaluate(runner, results)
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named(*TEST_LOOPS):
            if _is_evaluated_whole(file, call) and _returns_several(context, file, call):
                name = last_name(call.func)
                message = f"{name} returns a tuple, so this validation failed before the migration"
                fix = "unpack the result; the code was left as its authors wrote it"
                context.report(Safety.REVIEW, file.path, call, message, fix)


def _is_evaluated_whole(file: PythonFile, call: ast.Call) -> bool:
    assignment, method = file.parent(call), file.enclosing(call, ast.FunctionDef)
    if not isinstance(assignment, ast.Assign) or not file.enclosing(call, ast.ClassDef):
        return False
    name = getattr(assignment.targets[0], "id", None)
    uses = [file.parent(node) for node in file.nodes(ast.Name, method) if node.id == name]
    calls = [one for one in uses if isinstance(one, ast.Call) and last_name(one.func) == "evaluate"]
    return len(calls) == len(uses) - 1 > 0


def _returns_several(context: Context, file: PythonFile, call: ast.Call) -> bool:
    module, _, name = context.classes.resolve(file.qualified(call.func) or "").rpartition(".")
    home = context.classes.module(module)
    if home is None:
        return False
    functions = [one for one in home.nodes(ast.FunctionDef) if one.name == name]
    results = [one.value for function in functions for one in home.nodes(ast.Return, function)]
    return bool(results) and all(isinstance(one, ast.Tuple) for one in results)
