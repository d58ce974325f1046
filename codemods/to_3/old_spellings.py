"""Removing the code with which a project accepted older spellings of its config keys."""

import ast
import textwrap

from codemods.shared.config_uses import Step, accesses
from migrate.api import Context, PythonFile

NORMALISER = "compat_cfg"
PRESENT = {("runner",): True, ("total_epochs",): False, ("data", "imgs_per_gpu"): False}


def defines_normaliser(file: PythonFile) -> bool:
    return any(one.name == NORMALISER for one in file.nodes(ast.FunctionDef))


def drop_old_spellings(file: PythonFile, context: Context) -> None:
    if defines_normaliser(file):
        return
    for call in file.calls_named(NORMALISER):
        statement = file.statement(call)
        source = file.code(call.args[0]) if call.args else ""
        if isinstance(statement, ast.Assign) and file.code(statement.targets[0]) == source:
            file.remove(statement, comments=True)
        elif source:
            file.replace(call, f"{file.require('copy')}.deepcopy({source})")
    for access in accesses(file, context):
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
