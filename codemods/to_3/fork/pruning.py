"""Removing the statements that only served something which a codemod took away."""

import ast

from migrate.api import PythonFile


def assignments_to(file: PythonFile, scope: ast.AST, name: str) -> list[ast.Assign]:
    found = file.nodes(ast.Assign, scope)
    return [one for one in found if [file.code(target) for target in one.targets] == [name]]


def remove_with_feeders(file: PythonFile, scope: ast.AST, doomed: list[ast.stmt]) -> None:
    """Remove statements, the `if`s that they leave empty, and config reads that only they used."""
    doomed = list(doomed)
    while more := [one for one in _unneeded(file, scope, doomed) if one not in doomed]:
        doomed += more
    for choice in file.nodes(ast.If, scope):
        if choice not in doomed and choice.orelse and set(choice.orelse) <= set(doomed):
            start = (choice.body[-1].end_lineno or 0) + 1
            file.splice(file.line_start(start), file.line_start((choice.end_lineno or 0) + 1), "")
            doomed = [one for one in doomed if not set(choice.orelse) & {one, *file.ancestors(one)}]
    for statement in doomed:
        if not any(above in doomed for above in file.ancestors(statement)):
            file.remove(statement, comments=True)


def _unneeded(file: PythonFile, scope: ast.AST, doomed: list[ast.stmt]) -> list[ast.stmt]:
    found: list[ast.stmt] = [
        choice
        for choice in file.nodes(ast.If, scope)
        if all(one in doomed for one in (*choice.body, *choice.orelse))
    ]
    gone = {node for statement in doomed for node in ast.walk(statement)}
    reads = [node for node in file.nodes(ast.Name, scope) if isinstance(node.ctx, ast.Load)]
    for name in {node.id for node in reads if node in gone}:
        feeders = assignments_to(file, scope, name)
        # `if x is None: x = ...` reads the name only to decide about setting it.
        guards = [file.parent(one) for one in feeders]
        idle = {
            node
            for guard in guards
            if isinstance(guard, ast.If) and not guard.orelse and set(guard.body) <= set(feeders)
            for node in ast.walk(guard.test)
        }
        unread = all(node in gone or node in idle for node in reads if node.id == name)
        if unread and all(_is_plain(one.value) for one in feeders):
            found += feeders
    return found


def _is_plain(value: ast.expr) -> bool:
    """Whether evaluating it can be skipped: it calls nothing but `get` and `dict`."""
    calls = (node.func for node in ast.walk(value) if isinstance(node, ast.Call))
    return all(getattr(one, "attr", getattr(one, "id", "")) in ("get", "dict") for one in calls)
