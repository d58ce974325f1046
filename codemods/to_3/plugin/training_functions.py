"""Telling a project's copy of mmdet's `train_detector` from a version of its own."""

import ast
import copy
from collections.abc import Iterator

from codemods.mmdet.fingerprints import definition_origin
from codemods.to_3.training_parts import is_apex
from migrate.api import Context, Origin, PythonFile, fingerprint, last_name

_MAKERS = (".build_runner", "Runner")


def runner_calls(file: PythonFile) -> list[ast.Call]:
    """The calls that make one of mmcv's runners."""
    named = ((call, _called(file, call)) for call in file.nodes(ast.Call))
    return [call for call, name in named if name.startswith("mmcv.") and name.endswith(_MAKERS)]


def training_functions(file: PythonFile) -> list[ast.FunctionDef]:
    """The functions that set up one of mmcv's runners."""
    functions = (file.enclosing(call, ast.FunctionDef) for call in runner_calls(file))
    return list(dict.fromkeys(filter(None, functions)))


def is_stock_copy(context: Context, file: PythonFile, name: str) -> bool:
    """Whether a function was upstream's, apex aside, and used nothing of the project's own."""
    found = context.scan.python(file.path) or file
    function = next((one for one in found.tree.body if getattr(one, "name", "") == name), None)
    if not isinstance(function, ast.FunctionDef):
        return False
    origins = (
        definition_origin(context.project, name, fingerprint(form))
        for form in _without_apex(found, function)
    )
    is_stock = context.origin(file.path, name) is Origin.STOCK or Origin.STOCK in origins
    return is_stock and not any(
        _is_own(context, found, use) for use in found.nodes(ast.Name, function)
    )


def _is_own(context: Context, file: PythonFile, use: ast.Name) -> bool:
    classes = context.scan.classes
    module, _, name = classes.resolve(file.qualified(use) or "", file.path).rpartition(".")
    home = classes.module(module, file.path)
    return home is not None and context.origin(home.path, name) is not Origin.STOCK


def _without_apex(file: PythonFile, function: ast.FunctionDef) -> Iterator[ast.FunctionDef]:
    """What the function may have been before apex was added, under mmdet's name for it.

    apex needs the optimizer before the model is wrapped, so that statement was moved up.
    """
    body = [one for one in function.body if not _only_starts_apex(file, one)]
    bodies = [body]
    for index, moved in enumerate(body):
        if isinstance(moved, ast.Assign) and _called(file, moved.value).endswith(
            ".build_optimizer"
        ):
            rest = body[:index] + body[index + 1 :]
            bodies += [[*rest[:place], moved, *rest[place:]] for place in range(index, len(body))]
    for statements in bodies:
        form = copy.copy(function)
        form.name, form.body = "train_detector", statements
        yield form


def _only_starts_apex(file: PythonFile, statement: ast.stmt) -> bool:
    """`amp.initialize` and switching on `fp16_enabled`, under conditions that read the config."""
    callees = [call.func for call in file.nodes(ast.Call, statement)]
    others = [last_name(one) for one in callees if not is_apex(file, one, "initialize")]
    steps = (one for one in ast.walk(statement) if isinstance(one, ast.stmt))
    return (
        isinstance(statement, ast.If)
        and len(others) < len(callees)
        and {*others} <= {"get", "cuda", "modules", "hasattr"}
        and all(_is_apex_step(file, one) for one in steps)
    )


def _is_apex_step(file: PythonFile, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Attribute(attr="fp16_enabled")], ast.Constant(True)):
            return True
        case ast.Assign(_, ast.Call(callee)):
            return is_apex(file, callee, "initialize")
    return isinstance(statement, ast.If | ast.For)


def _called(file: PythonFile, node: ast.AST | None) -> str:
    return (file.qualified(node.func) or "") if isinstance(node, ast.Call) else ""
