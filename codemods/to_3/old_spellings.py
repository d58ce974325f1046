"""Removing the code with which a project accepted older spellings of its config keys."""

import ast
import textwrap

from codemods.shared.config_uses import Step, accesses
from migrate.api import Context, Origin, PythonFile, Safety

NORMALISER = "compat_cfg"
PRESENT = {("runner",): True, ("total_epochs",): False, ("data", "imgs_per_gpu"): False}


def defines_normaliser(file: PythonFile) -> bool:
    return any(one.name == NORMALISER for one in file.nodes(ast.FunctionDef))


def drop_old_spellings(file: PythonFile, context: Context) -> None:
    if defines_normaliser(file):
        return
    for call in file.calls_named(NORMALISER):
        _report_additions(file, context, call)
        statement = file.statement(call)
        source = file.code(call.args[0]) if call.args else ""
        if isinstance(statement, ast.Assign) and file.code(statement.targets[0]) == source:
            file.remove(statement, comments=True)
        elif source:
            file.replace(call, f"{file.require('copy')}.deepcopy({source})")
    for access in accesses(file, context):
        if access.path in PRESENT and access.steps[-1].is_test:
            _fold(file, access.steps[-1], PRESENT[access.path])


def _report_additions(file: PythonFile, context: Context, call: ast.Call) -> None:
    classes = context.classes
    module = classes.resolve(file.qualified(call.func) or "", file.path).rpartition(".")[0]
    home = classes.module(module, file.path)
    functions = home.nodes(ast.FunctionDef) if home else []
    if home and any(context.origin(home.path, one.name) is not Origin.STOCK for one in functions):
        message = f"{NORMALISER} is no longer called, and {home.path} differs from mmdet's"
        fix = "write what your changes did to a config into the configs"
        context.report(Safety.MANUAL, file.path, call, message, fix)


def _fold(file: PythonFile, step: Step, present: bool) -> None:
    holds = present != step.is_negated
    choice = file.parent(step.node)
    if isinstance(choice, ast.IfExp) and choice.test is step.node:
        file.replace(choice, file.code(choice.body if holds else choice.orelse))
    elif isinstance(choice, ast.If) and not file.is_elif(choice):
        keep_branch(file, choice, choice.body if holds else choice.orelse)


def keep_branch(file: PythonFile, choice: ast.If, branch: list[ast.stmt]) -> None:
    """Replace an `if` statement with one of its branches."""
    if not branch:
        file.remove(choice, comments=True)
    elif file.is_elif(branch[0]):
        file.replace(choice, file.code(branch[0])[2:])
    else:
        start, end = file.span(branch[0])[0], file.span(branch[-1])[1]
        code = textwrap.dedent(file.indent(branch[0]) + file.text[start:end])
        file.replace(choice, textwrap.indent(code, file.indent(choice)).lstrip())
