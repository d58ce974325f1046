"""The nodes of a syntax tree by kind and by place, so that nothing has to walk it again."""

import ast
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

# Contexts and operators are shared objects.
_NO_NODES = ("ctx", "op", "ops", "id", "attr", "arg", "type_comment")
#: For each kind of node, the fields that may hold nodes, last first.
CHILD_FIELDS: dict[type, list[str]] = {
    kind: [name for name in kind._fields[::-1] if name not in _NO_NODES]
    for group in ast.AST.__subclasses__()
    for kind in (group, *group.__subclasses__())
} | {ast.Constant: []}


class NodeIndex:
    def __init__(self, tree: ast.AST) -> None:
        #: Parents come first, so the nodes inside one node follow each other.
        self.parents: dict[ast.AST, ast.AST | None] = {}
        self._by_kind: dict[type, list[ast.AST]] = defaultdict(list)
        by_kind, parents, fields = self._by_kind, self.parents, CHILD_FIELDS
        pending: list[Any] = [None, tree]
        pop, push = pending.pop, pending.append
        # This is `ast.walk` unrolled: it is the hottest loop of a run.
        while pending:
            node, parent = pop(), pop()
            if (kind := type(node)) not in fields:
                continue
            parents[node] = parent
            by_kind[kind].append(node)
            for name in fields[kind]:
                if type(value := getattr(node, name, None)) is list:
                    for child in value[::-1]:
                        push(node)
                        push(child)
                else:
                    push(node)
                    push(value)

    def of_kind(self, kind: type[Node], within: ast.AST | None = None) -> list[Node]:
        nodes: list[Node] = self._by_kind.get(kind, [])  # type: ignore[assignment]
        if within is None:
            return list(nodes)
        if within not in self.parents:
            return [node for node in ast.walk(within) if type(node) is kind]
        number = self._numbers.__getitem__
        first, last = number(within), number(_last_inside(within))
        return nodes[
            bisect_left(nodes, first, key=number) : bisect_left(nodes, last + 1, key=number)
        ]

    @cached_property
    def _numbers(self) -> dict[ast.AST, int]:
        return dict(zip(self.parents, count()))


def _last_inside(node: ast.AST) -> ast.AST:
    for name in CHILD_FIELDS[type(node)]:
        value = getattr(node, name, None)
        for child in reversed(value) if type(value) is list else (value,):
            if isinstance(child, ast.AST):
                return _last_inside(child)
    return node
