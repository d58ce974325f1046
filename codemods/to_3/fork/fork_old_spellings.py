import ast
import textwrap

from codemods.shared.config_uses import Step, accesses
from migrate.api import Context, Example, PythonCodemod, PythonFile, Shape

NORMALISER = "compat_cfg"
PRESENT = {("runner",): True, ("total_epochs",): False, ("data", "imgs_per_gpu"): False}


class OldSpellings(PythonCodemod):
    """Remove the code with which a fork accepted older spellings of its config keys.

    It filled in `runner` from `total_epochs`, `samples_per_gpu` from `imgs_per_gpu` and so on.
    The configs have neither spelling now.
    """

    id = "fork-old-spellings"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = (NORMALISER, "runner", "total_epochs", "imgs_per_gpu")
    examples = (
        Example(
            """
            def train_detector(cfg):
                cfg = compat_cfg(cfg)
                kind = 'Epoch' if 'runner' not in cfg else cfg.runner.type
                if 'runner' not in cfg:
                    cfg.runner = dict(max_epochs=cfg.total_epochs)
                else:
                    if 'total_epochs' in cfg:
                        assert cfg.total_epochs == cfg.runner.max_epochs
                return kind
            """,
            """
            def train_detector(cfg):
                kind = cfg.runner.type
                return kind
            """,
        ),
        Example("if 'momentum' in cfg:\n    print(cfg.momentum)\n"),
    )

    def run(self, context: Context) -> None:
        # Dropping one branch can lay bare another.
        for _ in range(2):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        if f"def {NORMALISER}(" in file.text:
            return
        for call in file.calls_named(NORMALISER):
            statement = file.statement(call)
            source = file.code(call.args[0]) if call.args else ""
            if isinstance(statement, ast.Assign) and file.code(statement.targets[0]) == source:
                file.remove(statement, comments=True)
            elif source:
                file.replace(call, f"{file.require('copy')}.deepcopy({source})")
        for access in accesses(file):
            if access.path in PRESENT and access.steps[-1].is_test:
                _fold(file, access.steps[-1], PRESENT[access.path])


def _fold(file: PythonFile, step: Step, present: bool) -> None:
    negated = isinstance(step.node, ast.Compare) and isinstance(step.node.ops[0], ast.NotIn)
    holds = present != negated
    choice = file.parent(step.node)
    if isinstance(choice, ast.IfExp) and choice.test is step.node:
        file.replace(choice, file.code(choice.body if holds else choice.orelse))
    elif isinstance(choice, ast.If) and not file.code(choice).startswith("elif"):
        keep_branch(file, choice, choice.body if holds else choice.orelse)


def keep_branch(file: PythonFile, choice: ast.If, branch: list[ast.stmt]) -> None:
    """Replace an `if` statement with one of its branches."""
    if not branch:
        file.remove(choice, comments=True)
    elif file.code(branch[0]).startswith("elif"):
        file.replace(choice, file.code(branch[0])[2:])
    else:
        start, end = file.span(branch[0])[0], file.span(branch[-1])[1]
        code = textwrap.dedent(file.indent(branch[0]) + file.text[start:end])
        file.replace(choice, textwrap.indent(code, file.indent(choice)).lstrip())
