"""Turning `cfg.resume_from` into mmengine's `cfg.load_from` with `cfg.resume`."""

import ast

from codemods.shared.config_uses import Access, accesses
from migrate.api import Context, PythonFile, last_name


def split_resume_from(file: PythonFile, context: Context) -> None:
    for access in accesses(file, context):
        if access.path[0] == "resume_from":
            assignment = file.parent(access.steps[0].node)
            if access.steps[0].is_stored and isinstance(assignment, ast.Assign):
                _store(file, file.code(access.root), assignment)
            elif not access.steps[0].is_stored:
                _read(file, access)


def _store(file: PythonFile, cfg: str, assignment: ast.Assign) -> None:
    value = file.code(assignment.value)
    guard = file.parent(assignment)
    alone = isinstance(guard, ast.If) and guard.body == [assignment] and not guard.orelse
    tests = (value, f"{value} is not None")
    if isinstance(guard, ast.If) and alone and file.code(guard.test) in tests:
        file.replace(guard.test, value)  # an empty path never meant "resume"
        file.replace(assignment, f"{cfg}.load_from, {cfg}.resume = {value}, True")
    elif value == "None":
        file.replace(assignment, f"{cfg}.resume = False")
    else:
        if not isinstance(assignment.value, ast.Name | ast.Attribute | ast.Call | ast.Constant):
            value = f"({value})"
        code = f"{cfg}.resume = bool({value})\n{cfg}.load_from = {value} or {cfg}.get('load_from')"
        file.replace_statement(assignment, code)


def _read(file: PythonFile, access: Access) -> None:
    step, cfg = access.steps[0], file.code(access.root)
    node = step.node
    flag = file.style.adapt(f"{cfg}.get('resume')") if step.method else f"{cfg}.resume"
    match above := file.parent(node):
        case _ if step.is_test:
            file.replace(node, file.code(node).replace("resume_from", "resume"))
        case ast.Compare(ops=[ast.Is() | ast.Eq()], comparators=[ast.Constant(None)]):
            file.replace(above, f"not {flag}")
        case ast.Compare(ops=[ast.IsNot() | ast.NotEq()], comparators=[ast.Constant(None)]):
            file.replace(above, flag)
        case ast.Call(function) if last_name(function) == "resume":
            file.replace(node, f"{cfg}.load_from")
        case _ if _is_condition(file, node):
            file.replace(node, flag)
        case _:
            file.replace(node, f"({cfg}.load_from if {flag} else None)")


def _is_condition(file: PythonFile, node: ast.AST) -> bool:
    above = file.parent(node)
    if isinstance(above, ast.BoolOp):
        return _is_condition(file, above)
    return isinstance(above, ast.UnaryOp) or getattr(above, "test", None) is node
