"""What the names in a module stand for, as far as its imports and definitions tell."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from migrate.source.index import CHILD_FIELDS

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef, ast.Module)


def dotted(node: ast.AST) -> str | None:
    """`a.b.c` for a chain of attributes on a name, as it is written."""
    ending = ""
    while isinstance(node, ast.Attribute):
        ending = f".{node.attr}{ending}"
        node = node.value
    return node.id + ending if isinstance(node, ast.Name) else None


def first_name(node: ast.AST) -> str | None:
    """`a` for both `a` and `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(node: ast.AST) -> str | None:
    """`c` for both `c` and `a.b().c`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def keyword(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    """The argument passed as `name`, or else at `position`."""
    for argument in call.keywords:
        if argument.arg == name:
            return argument.value
    if position is None or any(isinstance(one, ast.Starred) for one in call.args[: position + 1]):
        return None
    return call.args[position] if position < len(call.args) else None


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def source_module(statement: ast.ImportFrom, package: str) -> str:
    """The absolute module that a `from` import inside `package` reads."""
    parts = package.split(".") if package and statement.level else []
    parts = parts[: max(len(parts) - statement.level + 1, 0)]
    return ".".join([*parts, *filter(None, [statement.module])])


def bindings(scope: ast.AST, module: str, package: str) -> dict[str, str | None]:
    """Each name bound in `scope`: its qualified name, or None for a plain variable."""
    variables: dict[str, str | None] = {}
    imported: dict[str, str | None] = {}
    for node in own_nodes(scope):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                variables.setdefault(node.id, None)
        elif isinstance(node, ast.expr):
            continue
        elif isinstance(node, ast.arg):
            variables[node.arg] = None
        elif isinstance(node, ast.Import):
            for alias in node.names:
                imported[bound_name(alias)] = alias.name if alias.asname else bound_name(alias)
        elif isinstance(node, ast.ImportFrom):
            source = source_module(node, package)
            for alias in node.names:
                imported[bound_name(alias)] = f"{source}.{alias.name}".lstrip(".")
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            at_top = isinstance(scope, ast.Module)
            variables[node.name] = f"{module}.{node.name}" if at_top else None
            if isinstance(scope, ast.Module) and node in scope.body:
                imported.pop(node.name, None)
    # An import wins over `except ImportError: name = None`.
    return variables | imported


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a scope in source order, without the insides of the scopes nested in it."""
    pending: list[Any] = [scope]
    while pending:
        if (kind := type(node := pending.pop())) not in CHILD_FIELDS:
            continue
        if node is not scope:
            yield node
            if kind in SCOPES:
                continue
        for name in CHILD_FIELDS[kind]:
            if type(value := getattr(node, name, None)) is list:
                pending += value[::-1]
            else:
                pending.append(value)


def statements_in(block: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These statements and those inside them, in source order. It does not enter expressions."""
    for statement in block:
        yield statement
        for name in _block_fields(type(statement)):  # type: ignore[arg-type]
            yield from statements_in(getattr(statement, name))


@cache
def _block_fields(kind: type[ast.AST]) -> list[str]:
    return [f for f in kind._fields if f in ("body", "handlers", "orelse", "finalbody", "cases")]
