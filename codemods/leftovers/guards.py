"""How code protects itself against a name that may be missing."""

import ast

from codemods.mmdet.target import Target
from migrate.api import PythonFile, Safety, last_name

_VERSION_TESTS = {"hasattr", "__version__", "TORCH_VERSION", "version_info", "PY2", "TYPE_CHECKING"}


def safety_of_failure(file: PythonFile, node: ast.AST, target: Target) -> Safety | None:
    """How much it matters that this name is missing; None if the code provides for that."""
    if _depends_on_version(file, node):
        return None
    attempt = file.enclosing(node, ast.Try)
    if not attempt or not isinstance(node, ast.alias):
        return Safety.MANUAL
    # It may be of something optional, which only its author knows.
    return None if _is_replaced(file, node, attempt, target) else Safety.REVIEW


def _depends_on_version(file: PythonFile, node: ast.AST) -> bool:
    tests = (one.test for one in file.ancestors(node) if isinstance(one, ast.If | ast.IfExp))
    names = {last_name(part) for test in tests for part in ast.walk(test)}
    values = [
        one.value for one in file.nodes(ast.Assign) if last_name(one.targets[0]) in names - {None}
    ]
    names |= {last_name(part) for value in values for part in ast.walk(value)}
    return not names.isdisjoint(_VERSION_TESTS)


def _is_replaced(file: PythonFile, node: ast.alias, attempt: ast.Try, target: Target) -> bool:
    """Whether another arm of the `try` gets the same name in a way that works."""
    bound = node.asname or node.name
    others = [
        name
        for alias, name in file.imported()
        if (alias.asname or alias.name) == bound and attempt in file.ancestors(alias)
        if alias is not node
    ]
    defined = (one for arm in attempt.handlers for one in ast.walk(arm))
    return any(not target.missing_part(name) for name in others) or any(
        isinstance(one, ast.FunctionDef | ast.ClassDef) and one.name == bound for one in defined
    )
