"""Pointing every use of a qualified name at its successor, however it was imported."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator

from migrate.api import PythonFile

Successor = Callable[[str], str | None]


def may_use(file: PythonFile, names: Iterable[str]) -> bool:
    """A quick look at the text: a use says the name's last part, and its package."""
    text = file.text
    parts = [name.split(".") for name in names]
    said = {first for first in {one[0] for one in parts} if first in text}
    endings = {one[-1] for one in parts if one[0] in said}
    return any(last in text and _says(last, text) for last in endings)


def _says(word: str, text: str) -> bool:
    """`x.float()` is not `np.float`."""
    not_called = r"(?!\(\))" if word in ("int", "float", "long", "bool") else ""
    return re.search(rf"{word}\b(?<!\w{word}){not_called}", text) is not None


def outside_uses(file: PythonFile, roots: tuple[str, ...]) -> Iterator[tuple[ast.Attribute, str]]:
    """Attribute accesses that start at an import from one of these packages, outermost first."""
    imported = file.imported()
    starts = {
        a.asname or a.name.partition(".")[0] for a, name in imported if name.startswith(roots)
    }
    for node in file.nodes(ast.Attribute) if starts else ():
        root = node.value
        while type(root) is ast.Attribute:
            root = root.value
        if type(root) is ast.Name and root.id in starts and (name := file.qualified(node)):
            yield node, name


def unbound_names(file: PythonFile) -> list[str]:
    """The names that only a star import, or Python itself, can have given the file."""
    return sorted({use.id for use in file.nodes(ast.Name) if file.scope_of(use) is None})


def rename_uses(file: PythonFile, roots: tuple[str, ...], successor: Successor) -> None:
    """A successor without a dot is a builtin, or any other expression that needs no import."""
    for alias, name in file.imported():
        new = successor(name) if isinstance(file.parent(alias), ast.ImportFrom) else None
        if new and "." in new:
            file.move_import(alias, new)
        elif new:
            file.drop_import(alias)
            for node in file.references(name):
                file.replace(node, new)
    renamed: set[ast.AST] = set()
    for node, name in outside_uses(file, roots):
        new = successor(name) if isinstance(node.ctx, ast.Load) else None
        if new and renamed.isdisjoint(file.ancestors(node)):
            renamed.add(node)
            file.replace(node, _spelling(file, node, name, new))


def _spelling(file: PythonFile, node: ast.Attribute, old: str, new: str) -> str:
    module, _, name = new.rpartition(".")
    if not module:
        return file.require(f"builtins.{new}") if _is_shadowed(file, node, new) else new
    if module == old.rpartition(".")[0]:
        return f"{file.code(node.value)}.{name}"
    return file.require(new)


def _is_shadowed(file: PythonFile, node: ast.AST, name: str) -> bool:
    scopes = (one for one in file.ancestors(node) if isinstance(one, ast.FunctionDef | ast.Module))
    return any(name in file.bindings(scope) for scope in scopes)
