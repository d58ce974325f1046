"""A parsed Python file, for finding things in."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import TypeVar
from weakref import WeakValueDictionary

from migrate.errors import UnreadableFile
from migrate.source.index import NodeIndex
from migrate.source.names import FUNCTIONS, SCOPES, bindings, dotted, last_name
from migrate.source.style import Style
from migrate.source.text import split_lines

Node = TypeVar("Node", bound=ast.AST)
Located = ast.stmt | ast.expr | ast.keyword | ast.alias | ast.arg | ast.excepthandler

_WORDS = (ast.Attribute, ast.keyword, ast.alias, ast.Constant, ast.Name)
_TREES: WeakValueDictionary[tuple[str, str], ast.Module] = WeakValueDictionary()


def shared_tree(path: str, text: str) -> ast.Module:
    """A config is read both as Python and as settings; one tree serves all who hold it."""
    if (tree := _TREES.get((path, text))) is None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as "\d" in a Windows path
            tree = _TREES[path, text] = ast.parse(text)
    return tree


def parse(text: str, path: str = "") -> ast.Module:
    try:
        return shared_tree(path, text)
    except SyntaxError as error:
        raise UnreadableFile(f"it is not valid Python 3 ({error.msg})", error.lineno or 1) from None
    except (RecursionError, MemoryError, ValueError):
        raise UnreadableFile("it is nested too deeply for Python's parser") from None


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

    def nodes(self, kind: type[Node], within: ast.AST | None = None) -> list[Node]:
        """All nodes of exactly this class, in source order."""
        if within is None:
            return self._index.of_kind(kind)
        found = self._index.of_kind(kind, within)
        return sorted(found, key=self.span) if len(found) > 1 else found  # type: ignore[arg-type]

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._index.parent(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while above := self.parent(node):
            yield above
            node = above

    def enclosing(self, node: ast.AST, kind: type[Node]) -> Node | None:
        return next((above for above in self.ancestors(node) if isinstance(above, kind)), None)

    def statement(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds, or is, `node`."""
        return next(one for one in (node, *self.ancestors(node)) if isinstance(one, ast.stmt))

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
        first = (dotted(node) or "").partition(".")[0]
        scopes = (above for above in self.ancestors(node) if isinstance(above, SCOPES))
        for depth, scope in enumerate(scopes if first else ()):
            visible = depth == 0 or not isinstance(scope, ast.ClassDef)
            if visible and first in self.bindings(scope):
                return scope
        return None

    def qualified(self, node: ast.AST) -> str | None:
        """`numpy.int` for `np.int`; None unless it starts at an import or top-level definition."""
        first, dot, rest = (dotted(node) or "").partition(".")
        scope = self.scope_of(node)
        source = scope and self.bindings(scope)[first]
        return f"{source}{dot}{rest}" if source else None

    def references(self, *names: str) -> list[ast.expr]:
        """Every expression that stands for one of these qualified names, however imported."""
        endings = {name.rpartition(".")[2] for name in names}
        endings |= {alias.asname for alias in self.nodes(ast.alias) if alias.asname}
        candidates: list[ast.Name | ast.Attribute] = [
            *self.nodes(ast.Name),
            *self.nodes(ast.Attribute),
        ]
        found = (n for n in candidates if last_name(n) in endings and self.qualified(n) in names)
        return sorted(found, key=self.span)

    def calls(self, *names: str) -> list[ast.Call]:
        """Calls of these qualified names."""
        pairs = ((node, self.parent(node)) for node in self.references(*names))
        return [call for node, call in pairs if isinstance(call, ast.Call) and call.func is node]

    def calls_named(self, *names: str, within: ast.AST | None = None) -> list[ast.Call]:
        """Calls of a function or method with one of these names, whatever it belongs to."""
        return [call for call in self.nodes(ast.Call, within) if last_name(call.func) in names]

    def mentions(self, *words: str, within: ast.AST | None = None) -> bool:
        """Whether the code has such a name, attribute, keyword or string.

        Comments, docstrings and the names of local variables do not count.
        """
        present = {word for word in words if word in self.text}
        spelled = present | {one.asname or one.name for one in self.nodes(ast.alias)}
        for kind in _WORDS if present else ():
            for node in self._index.of_kind(kind, within):
                is_other_name = type(node) is ast.Name and node.id not in spelled
                if not is_other_name and self._word(node) in present:
                    return True
        return False

    def code(self, node: Located) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def span(self, node: Located) -> tuple[int, int]:
        """Offsets into `text`. Brackets around an expression and decorators are outside it."""
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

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
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    @cached_property
    def _index(self) -> NodeIndex:
        return NodeIndex(self.tree)
