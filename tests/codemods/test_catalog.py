"""What keeps codemods independent of each other."""

import ast
from pathlib import Path

from codemods.catalog import CODEMODS
from tests.helpers.projects import FIXTURES, REPOSITORY

SOURCES = {
    path.relative_to(REPOSITORY).as_posix(): ast.parse(path.read_bytes())
    for path in (REPOSITORY / "codemods").rglob("*.py")
}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_nothing_imports_a_codemod():
    modules = {codemod.__module__ for codemod in CODEMODS}
    found = {path: modules.intersection(imported(tree)) for path, tree in SOURCES.items()}
    assert {path: names for path, names in found.items() if names} == {}


def test_no_codemod_keeps_a_fact_of_half_edited_text_or_changes_the_route():
    uses = [
        f"{path}:{node.lineno}"
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        if ast.unparse(node).endswith(("context.fact", "context.reshape", "context.view"))
    ]
    assert uses == []


def test_every_released_id_is_still_there():
    released = Path(FIXTURES, "released-ids.txt").read_text().split()
    assert set(released) <= {codemod.id for codemod in CODEMODS}
