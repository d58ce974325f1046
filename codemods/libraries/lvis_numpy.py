from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import add_support
from migrate.api import Context, Example, PythonFile, Shape

EVALUATORS = ("lvis.LVISEval", "lvis.eval.LVISEval")


class LvisNumpy(OwnCodeCodemod):
    """Give the lvis package the `np.float` that its evaluation uses.

    Its last release is older than numpy 1.24, which removed that name, so a run would stop at its
    first validation.
    """

    id = "lvis-numpy"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("LVISEval",)
    examples = (
        Example(
            """
            from lvis import LVISEval


            def evaluate(truth, found):
                LVISEval(truth, found, 'bbox').run()
            """,
            """
            from lvis import LVISEval


            def evaluate(truth, found):
                from mmdet.compat import lvis_numpy  # noqa: F401
                LVISEval(truth, found, 'bbox').run()
            """,
        ),
        Example("from lvis import LVIS\n\nLVIS(path)  # not LVISEval\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        calls = file.calls(*EVALUATORS)
        if calls and not any(name.endswith(".lvis_numpy") for _, name in file.imported()):
            package, _, module = add_support(context, "lvis_numpy").rpartition(".")
            for statement in dict.fromkeys(map(file.statement, calls)):
                file.insert_before(statement, f"from {package} import {module}  # noqa: F401")
