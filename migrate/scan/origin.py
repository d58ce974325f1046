"""Whose a definition is, told by a hash of its syntax tree."""

import ast
import hashlib
from collections.abc import Iterator
from enum import Enum

from migrate.source.names import FUNCTIONS

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
# The first two say nothing of what code does, and only some Pythons have the others.
_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "type_params"}


class Origin(Enum):
    STOCK = "stock"
    """Upstream's, as some release or commit had it. It may be replaced."""
    EDITED = "edited"
    """Upstream has a definition of this name, with other code."""
    OWN = "own"


def definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    """Functions, classes and methods, also under `if` or `try`, named like `Class.method`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield prefix + child.name, child
            if isinstance(child, ast.ClassDef):
                yield from definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.stmt | ast.ExceptHandler):
            yield from definitions(child, prefix)


def fingerprint(definition: Definition) -> str:
    """The same whatever the layout, comments, docstrings, names of locals, and Python version."""
    words: list[str] = []
    pending: list[tuple[object, dict[str, str]]] = [(definition, {})]
    while pending:
        value, aliases = pending.pop()
        if isinstance(value, ast.Name):
            words.append(aliases.get(value.id, value.id))
        elif isinstance(value, ast.AST):
            words.append(type(value).__name__)
            if isinstance(value, FUNCTIONS) and not aliases:
                aliases = _numbered_locals(value)
            fields = (name for name in sorted(value._fields) if name not in _IGNORED_FIELDS)
            pending += [(getattr(value, name, None), aliases) for name in fields]
        elif isinstance(value, list):
            items = [item for item in value if not _is_docstring(item)]
            words.append(f"[{len(items)}")
            pending += [(item, aliases) for item in items]
        else:
            words.append(ascii(value))
    return hashlib.blake2b(" ".join(words).encode(), digest_size=6).hexdigest()


def _numbered_locals(function: ast.AST) -> dict[str, str]:
    """Parameters keep their names, since callers may use them."""
    nodes = list(ast.walk(function))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    stored = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    names = dict.fromkeys(name for name in stored if name not in parameters)
    return {name: f"${number}" for number, name in enumerate(names)}


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
