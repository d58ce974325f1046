"""Removing code without leaving its scaffolding behind."""

import ast
from collections.abc import Collection

from migrate.api import PythonFile


def remove_with_lone_guard(file: PythonFile, statement: ast.stmt) -> None:
    """Remove a statement, and the `if` around it if that guards nothing else."""
    guard = file.parent(statement)
    while isinstance(guard, ast.If) and guard.body == [statement] and not guard.orelse:
        if file.code(guard).startswith("elif"):
            break
        statement, guard = guard, file.parent(guard)
    file.remove(statement, comments=True)


def remove_orphaned_definitions(file: PythonFile, removed: Collection[ast.AST]) -> None:
    """Remove the top-level functions and constants that only the `removed` nodes used."""
    gone = set(removed)
    definitions = {name: one for one in file.tree.body if (name := _defined_name(one))}
    readers: dict[str, list[set[ast.AST]]] = {}
    for node in file.nodes(ast.Name):
        if node.id in definitions and isinstance(node.ctx, ast.Load):
            readers.setdefault(node.id, []).append({node, *file.ancestors(node)})
    while orphans := [
        definitions[name]
        for name, places in readers.items()
        if definitions[name] not in gone and all(place & gone for place in places)
    ]:
        gone.update(orphans)
        for statement in orphans:
            file.remove(statement, comments=True)


def _defined_name(statement: ast.stmt) -> str | None:
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return getattr(statement.targets[0], "id", None)
    return statement.name if isinstance(statement, ast.FunctionDef) else None
