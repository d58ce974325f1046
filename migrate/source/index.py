"""The nodes of a syntax tree by kind and by place, so that nothing has to walk it again."""

import ast
from bisect import bisect_left
from collections import defaultdict
from functools import cache
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)


class NodeIndex:
    """Nodes are numbered parents first, so those inside one node have consecutive numbers."""

    def __init__(self, tree: ast.AST) -> None:
        by_kind: dict[type, list[ast.AST]] = defaultdict(list)
        numbers: dict[ast.AST, int] = {}
        parents: list[ast.AST | None] = []
        pending: list[tuple[ast.AST, ast.AST | None]] = [(tree, None)]
        while pending:
            node, parent = pending.pop()
            by_kind[type(node)].append(node)
            numbers[node] = len(parents)
            parents.append(parent)
            # This is `ast.iter_child_nodes` unrolled: it is the hottest loop of a run.
            for name in child_fields(type(node)):  # type: ignore[arg-type]
                value = getattr(node, name, None)
                for child in value[::-1] if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        pending.append((child, node))
        self._by_kind, self._numbers, self._parents = by_kind, numbers, parents

    def parent(self, node: ast.AST) -> ast.AST | None:
        number = self._numbers.get(node)
        return None if number is None else self._parents[number]

    def of_kind(self, kind: type[Node], within: ast.AST | None = None) -> list[Node]:
        nodes: list[Node] = self._by_kind.get(kind, [])  # type: ignore[assignment]
        if within is None:
            return list(nodes)
        if within not in self._numbers:
            return [node for node in ast.walk(within) if type(node) is kind]
        number = self._numbers.__getitem__
        first, last = number(within), number(_last_inside(within))
        return nodes[
            bisect_left(nodes, first, key=number) : bisect_left(nodes, last + 1, key=number)
        ]


def _last_inside(node: ast.AST) -> ast.AST:
    for name in child_fields(type(node)):  # type: ignore[arg-type]
        value = getattr(node, name, None)
        for child in reversed(value) if type(value) is list else (value,):
            if isinstance(child, ast.AST):
                return _last_inside(child)
    return node


@cache
def child_fields(kind: type[ast.AST]) -> list[str]:
    """The fields that may hold nodes, last first. Contexts and operators are shared objects."""
    plain = ("ctx", "op", "ops", "id", "attr", "arg", "type_comment")
    return [] if kind is ast.Constant else [f for f in kind._fields[::-1] if f not in plain]
