"""Telling the tests that can come out differently for two batches, and so on two ranks."""

import ast

from codemods.shared.tracing import values_of
from migrate.api import PythonFile, dotted, last_name

_COUNTS = ("any", "all", "numel", "nelement", "sum", "len", "count_nonzero")
_SAME_NUMBER = ("item", "int", "float", "bool", "max", "min")


def varies_with_batch(file: PythonFile, test: ast.expr) -> bool:
    """Whether it asks if there are any of something: boxes, positives, rows."""
    match test:
        case ast.BoolOp(values=parts):
            return any(varies_with_batch(file, one) for one in parts)
        case ast.UnaryOp(operand=inner):
            return varies_with_batch(file, inner)
        case ast.Compare(count, [ast.Eq() | ast.NotEq()], [ast.Constant(0)]):
            return varies_with_batch(file, count)
        case ast.Compare(count, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE()], [limit]):
            return varies_with_batch(file, count) or varies_with_batch(file, limit)
        case ast.Name():
            return any(varies_with_batch(file, one) for one in values_of(file, test))
        case ast.Subscript(ast.Attribute(counted, "shape"), ast.Constant(0)):
            return not _is_setting(counted)
        case ast.Call(ast.Attribute(counted, "size"), [ast.Constant(0)]):
            return not _is_setting(counted)
        case ast.Call(function, arguments):
            operands = arguments
            if isinstance(function, ast.Attribute) and not file.qualified(function):
                operands = [function.value]
            if last_name(function) in _SAME_NUMBER:
                return any(varies_with_batch(file, one) for one in operands)
            return last_name(function) in _COUNTS and not all(map(_is_setting, operands))
    return False


def sides(file: PythonFile, choice: ast.If | ast.IfExp) -> tuple[list[ast.AST], list[ast.AST]]:
    """What runs only if the test holds, and only if it does not: also what one side jumps over."""
    if isinstance(choice, ast.IfExp):
        return [choice.body], [choice.orelse]
    if any(isinstance(one, ast.Raise) for one in (*choice.body[-1:], *choice.orelse[-1:])):
        return [], []
    skipped, skipped_by_else = (_jumped_over(file, choice, b) for b in (choice.body, choice.orelse))
    if skipped == skipped_by_else:
        return [*choice.body], [*choice.orelse]
    return [*choice.body, *skipped_by_else], [*choice.orelse, *skipped]


def predictions_of_one_side(file: PythonFile, method: ast.FunctionDef, choice: ast.If) -> set[str]:
    """The arguments, named as predictions, that the shorter side may leave out of the losses."""
    given = {one.arg for one in method.args.args}
    for step in method.body:
        if isinstance(step, ast.Assign) and dotted(step.value) in given:
            given |= _written(file, step)
    predictions = {name for name in given if "pred" in name}
    if not predictions:
        return set()
    short, long = sorted(
        ([one for step in side for one in ast.walk(step)] for side in (choice.body, choice.orelse)),
        key=len,
    )
    optional = [one for step in short if isinstance(step, ast.If) for one in ast.walk(step)]
    reached = []
    for hidden in (set(short), {*long, *optional}):
        steps = [
            (_read(file, step), _written(file, step))
            for kind in (ast.Assign, ast.AugAssign, ast.For, ast.Expr, ast.Return)
            for step in file.nodes(kind, method)
            if step not in hidden and choice not in file.nodes(ast.If, step)
        ]
        wanted, count = {"loss", *(n for _, names in steps for n in names if "loss" in n)}, 0
        while count < (count := len(wanted)):
            wanted = wanted.union(*(read for read, written in steps if written & wanted))
        reached.append(predictions & wanted)
    return reached[0] - reached[1]


def _read(file: PythonFile, step: ast.stmt) -> set[str]:
    return {one.id for one in file.nodes(ast.Name, step) if isinstance(one.ctx, ast.Load)}


def _written(file: PythonFile, step: ast.stmt) -> set[str]:
    """What a statement may change: its targets, or the object whose method it calls."""
    match step:
        case ast.Return():
            return {"loss"}
        case ast.Assign(targets):
            changed = targets
        case ast.AugAssign(target) | ast.For(target) | ast.Expr(ast.Call(target)):
            changed = [target]
        case _:
            changed = []
    return {name.id for one in changed for name in file.nodes(ast.Name, one)} - {"self"}


def _jumped_over(file: PythonFile, choice: ast.If, block: list[ast.stmt]) -> list[ast.stmt]:
    if not block or not isinstance(block[-1], ast.Return | ast.Continue | ast.Break):
        return []
    ends = (ast.FunctionDef,) if isinstance(block[-1], ast.Return) else (ast.For, ast.While)
    found: list[ast.stmt] = []
    for above in (choice, *file.ancestors(choice)):
        if isinstance(above, ends):
            break
        if isinstance(above, ast.stmt):
            found += file.block(above)[file.block(above).index(above) + 1 :]
    return found


def _is_setting(node: ast.expr) -> bool:
    return (dotted(node) or "").startswith("self.")
