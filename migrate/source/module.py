"""A parsed Python file, for finding things in."""

import ast
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

from migrate.source.index import NodeIndex
from migrate.source.names import (
    FUNCTIONS,
    SCOPES,
    bindings,
    bound_name,
    dotted,
    first_name,
    last_name,
)
from migrate.source.parsing import parse
from migrate.source.style import Style
from migrate.source.text import split_lines

Node = TypeVar("Node", bound=ast.AST)
Located = ast.stmt | ast.expr | ast.keyword | ast.alias | ast.arg | ast.excepthandler

_WORDS = (
    *((ast.Attribute, "attr"), (ast.keyword, "arg"), (ast.alias, "name")),
    *((ast.Constant, "value"), (ast.Name, "id")),
)
#: Sorts nodes as their spans do.
_PLACE = attrgetter("lineno", "col_offset", "end_lineno", "end_col_offset")


class PythonModule:
    def __init__(self, path: str, text: str, name: str, tree: ast.Module | None = None) -> None:
        self.path = path
        self.text = text
        self.name = name
        """The dotted name under which the module is imported."""
        self.package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
        self.tree = tree or parse(text, path)
        self._bindings: dict[ast.AST, dict[str, str | None]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def style(self) -> Style:
        return Style.of(self.text)

    @cached_property
    def top_classes(self) -> list[ast.ClassDef]:
        """Those outside any function or class, also under `if`, `try` or `with`."""
        return list(_classes(self.tree))

    def nodes(self, kind: type[Node], within: ast.AST | None = None) -> list[Node]:
        """All nodes of exactly this class, in source order."""
        if within is None:
            return self._index.of_kind(kind)
        found = self._index.of_kind(kind, within)
        return sorted(found, key=_PLACE) if len(found) > 1 else found

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        parents = self._index.parents
        while above := parents.get(node):
            yield above
            node = above

    def enclosing(self, node: ast.AST, kind: type[Node]) -> Node | None:
        parents = self._index.parents
        above = parents.get(node)
        while above and not isinstance(above, kind):
            above = parents[above]
        return above  # type: ignore[return-value]

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds, or is, `node`."""
        found = node if isinstance(node, ast.stmt) else self.enclosing(node, ast.stmt)
        assert found is not None
        return found

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that `statement` stands in."""
        blocks = (getattr(self.parent(statement), f, []) for f in ("body", "orelse", "finalbody"))
        return next(block for block in blocks if statement in block)

    def is_elif(self, node: ast.stmt) -> bool:
        above = self.parent(node)
        return isinstance(above, ast.If) and above.col_offset == node.col_offset

    def bindings(self, scope: ast.AST | None = None) -> dict[str, str | None]:
        """The names bound in a scope (by default the module), with what they were imported as."""
        scope = scope or self.tree
        if scope not in self._bindings:
            self._bindings[scope] = bindings(scope, self.name, self.package)
        return self._bindings[scope]

    def scope_of(self, node: ast.AST) -> ast.AST | None:
        """The function, class or module that binds `a`, for `a` or `a.b`; None for a builtin."""
        first, parents = first_name(node), self._index.parents
        if first is None or not (above := parents.get(node)):
            return None
        if first not in self._bound_locally:
            return self.tree if first in self.bindings() else None
        is_innermost = True
        while above:
            if isinstance(above, SCOPES):
                is_visible = is_innermost or not isinstance(above, ast.ClassDef)
                if is_visible and first in self.bindings(above):
                    return above
                is_innermost = False
            above = parents[above]
        return None

    def qualified(self, node: ast.AST) -> str | None:
        """`numpy.int` for `np.int`; None unless it starts at an import or top-level definition."""
        first = first_name(node) or ""
        scope = self.scope_of(node) if first in self._named_things else None
        source = scope and self.bindings(scope)[first]
        return source + (dotted(node) or "")[len(first) :] if source else None

    def references(self, *names: str) -> list[ast.expr]:
        """Every expression that stands for one of these qualified names, however imported."""
        endings = {last for name in names if (last := name.rpartition(".")[2]) in self.text}
        if not endings:
            return []
        renamed = (one for one in self.nodes(ast.alias) if one.asname)
        endings |= {str(one.asname) for one in renamed if one.name.rpartition(".")[2] in endings}
        candidates: list[ast.expr] = [one for one in self.nodes(ast.Name) if one.id in endings]
        candidates += [one for one in self.nodes(ast.Attribute) if one.attr in endings]
        return sorted((one for one in candidates if self.qualified(one) in names), key=_PLACE)

    def calls(self, *names: str) -> list[ast.Call]:
        """Calls of these qualified names."""
        pairs = ((node, self.parent(node)) for node in self.references(*names))
        return [call for node, call in pairs if isinstance(call, ast.Call) and call.func is node]

    def calls_named(self, *names: str, within: ast.AST | None = None) -> list[ast.Call]:
        """Calls of a function or method with one of these names, whatever it belongs to."""
        if not any(name in self.text for name in names):
            return []
        return [call for call in self.nodes(ast.Call, within) if last_name(call.func) in names]

    def mentions(self, *words: str, within: ast.AST | None = None) -> bool:
        """Whether the code has such a name, attribute, keyword or string.

        Comments, docstrings and the names of local variables do not count.
        """
        present = {word for word in words if word in self.text}
        if not present:
            return False
        imported = (one for one in self.nodes(ast.alias) if one.name.rpartition(".")[2] in present)
        spelled = present | {one.asname for one in imported if one.asname}
        return any(
            self._word(node) in present
            for kind, field in _WORDS
            for node in self._index.of_kind(kind, within)
            if getattr(node, field) in spelled
        )

    def code(self, node: Located) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def span(self, node: Located) -> tuple[int, int]:
        """Offsets into `text`. Brackets around an expression and decorators are outside it."""
        last, column = node.end_lineno or node.lineno, node.end_col_offset or 0
        if self.text.isascii():
            starts = self._line_starts
            return starts[node.lineno - 1] + node.col_offset, starts[last - 1] + column
        return self._offset(node.lineno, node.col_offset), self._offset(last, column)

    def line_start(self, line: int) -> int:
        return self._line_starts[line - 1]

    def first_line(self, statement: ast.stmt) -> int:
        """The line where a statement starts, counting its decorators."""
        return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))

    def indent(self, node: Located) -> str:
        """The indentation of the line on which `node` starts."""
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _word(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(word):
                local = isinstance(self.scope_of(node), FUNCTIONS)
                return (self.qualified(node) or ("" if local else word)).rpartition(".")[2]
            case ast.Constant(str(word)) if not isinstance(self.parent(node), ast.Expr):
                return word
            case ast.Attribute(attr=word) | ast.keyword(arg=str(word)) | ast.alias(name=word):
                return word
        return None

    def _offset(self, line: int, byte_column: int) -> int:
        text = self.lines[line - 1]
        column = byte_column if text.isascii() else len(text.encode()[:byte_column].decode())
        return self.line_start(line) + column

    @cached_property
    def _named_things(self) -> set[str]:
        """The names that an import, anywhere, or a definition at the top binds."""
        defined = {name for name, source in self.bindings().items() if source}
        return defined.union(map(bound_name, self.nodes(ast.alias)))

    @cached_property
    def _bound_locally(self) -> set[str]:
        """At least every name that a function or class binds."""
        names = {one.id for one in self.nodes(ast.Name) if type(one.ctx) is not ast.Load}
        names |= {one.arg for one in self.nodes(ast.arg)}
        for kind in (*FUNCTIONS, ast.ClassDef):
            names |= {one.name for one in self.nodes(kind) if one.col_offset}  # type: ignore[attr-defined]
        imports: list[ast.Import | ast.ImportFrom] = [*self.nodes(ast.Import)]
        inner = (one for one in imports + self.nodes(ast.ImportFrom) if one.col_offset)
        return names | {bound_name(alias) for one in inner for alias in one.names}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    @cached_property
    def _index(self) -> NodeIndex:
        return NodeIndex(self.tree)


def _classes(node: ast.AST) -> Iterator[ast.ClassDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield child
        elif isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _classes(child)
