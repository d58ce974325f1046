"""Handing single nodes to libcst, and writing argument lists back in their author's layout."""

import ast
import re
from collections.abc import Sequence

import libcst as cst

from migrate.errors import UnreadableFile
from migrate.source.module import PythonModule

# libcst runs out of stack near 190 levels and crashes the process well above that.
MAX_DEPTH = 100
_EMPTY = cst.Module([])
_TIGHT_EQUAL = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


def render(node: cst.CSTNode) -> str:
    return _EMPTY.code_for_node(node)


def concrete_expression(module: PythonModule, node: ast.expr) -> cst.BaseExpression:
    _check_depth(node)
    # The brackets keep line breaks legal that the surrounding code made legal.
    parsed = cst.parse_expression(f"({module.code(node)})")
    return parsed.with_changes(lpar=parsed.lpar[1:], rpar=parsed.rpar[:-1])


def concrete_import(module: PythonModule, node: ast.stmt) -> cst.Import | cst.ImportFrom:
    line = cst.ensure_type(cst.parse_statement(module.code(node)), cst.SimpleStatementLine)
    assert isinstance(line.body[0], cst.Import | cst.ImportFrom)
    return line.body[0]


def _check_depth(node: ast.expr) -> None:
    level: list[ast.AST] = [node]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in ast.iter_child_nodes(parent)]
        if not level:
            return
    raise UnreadableFile(f"an expression is nested over {MAX_DEPTH} levels deep", node.lineno)


class CallEditor:
    """Changes the name and arguments of one call. Values are given as source text."""

    def __init__(self, module: PythonModule, call: ast.Call) -> None:
        self._module, self._node = module, call
        self._call = cst.ensure_type(concrete_expression(module, call), cst.Call)
        self._function = self._call.func
        self._arguments = list(self._call.args)

    def rename(self, function: str) -> None:
        self._function = cst.parse_expression(function)

    def set(self, name: str, code: str, position: int | None = None) -> None:
        """Give a parameter this value, wherever it is passed; add it by keyword if it is not."""
        value = cst.parse_expression(code)
        if (index := self._find(name, position)) is not None:
            self._arguments[index] = self._arguments[index].with_changes(value=value)
            return
        index = len(self._arguments)
        while index and self._arguments[index - 1].star == "**":
            index -= 1
        self._arguments.insert(index, cst.Arg(value, cst.Name(name), _TIGHT_EQUAL))

    def insert(self, position: int, code: str) -> None:
        self._arguments.insert(position, cst.Arg(cst.parse_expression(code)))

    def remove(self, name: str, position: int | None = None) -> None:
        if (index := self._find(name, position)) is not None:
            del self._arguments[index]

    def rename_keyword(self, old: str, new: str) -> None:
        if (index := self._find(old, None)) is not None:
            self._arguments[index] = self._arguments[index].with_changes(keyword=cst.Name(new))

    def name_positionals(self, names: Sequence[str], start: int = 0) -> None:
        """Pass the arguments from `start` on by keyword, under these names."""
        for index, name in reversed(list(enumerate(names, start))):
            if self._is_positional(index):
                argument = self._arguments[index]
                self._arguments[index] = argument.with_changes(
                    keyword=cst.Name(name), equal=_TIGHT_EQUAL
                )

    def code(self) -> str:
        """The edited call. Its layout is kept unless it was packed and no longer fits."""
        module, node = self._module, self._node
        original = module.code(node)
        kept = render(self._call.with_changes(func=self._function, args=self._respaced()))
        last_line = module.lines[(node.end_lineno or node.lineno) - 1].rstrip("\n")
        after = len(last_line.encode()[node.end_col_offset :].partition(b"  #")[0])
        room = module.style.width - node.col_offset - after
        if "#" in original or (self._is_hanging() and self._fits(kept)):
            return kept
        if "\n" not in original and len(kept) <= max(room, len(original)):
            return kept
        bare = {
            "comma": cst.MaybeSentinel.DEFAULT,
            "whitespace_after_arg": cst.SimpleWhitespace(""),
        }
        items = [render(argument.with_changes(**bare)) for argument in self._arguments]
        if any("\n" in item for item in items):
            return kept
        return module.style.bracketed(render(self._function), items, module.indent(node), room)

    def _is_hanging(self) -> bool:
        return "\n" in render(self._call.whitespace_before_args)

    def _fits(self, code: str) -> bool:
        old_lines = self._module.code(self._node).split("\n")
        limit = max(self._module.style.width, *map(len, old_lines))
        return all(len(line) <= limit for line in code.split("\n"))

    def _respaced(self) -> list[cst.Arg]:
        """Separators for the new neighbours; the old last argument's ending closes the list."""
        old = self._call.args
        if not old or not self._arguments:
            return self._arguments
        opening = render(self._call.whitespace_before_args)
        one_a_line = self._is_hanging() and all(
            isinstance(argument.comma, cst.Comma) and "\n" in render(argument.comma)
            for argument in old[:-1]
        )
        gap: cst.BaseParenthesizableWhitespace = cst.SimpleWhitespace(" ")
        if one_a_line:
            indent = cst.SimpleWhitespace(re.sub(r"(?s).*\n", "", opening))
            gap = cst.ParenthesizedWhitespace(last_line=indent)
        result = []
        for argument in self._arguments[:-1]:
            if not isinstance(argument.comma, cst.Comma) or argument.comma is old[-1].comma:
                argument = argument.with_changes(
                    comma=cst.Comma(whitespace_after=gap),
                    whitespace_after_arg=cst.SimpleWhitespace(""),
                )
            result.append(argument)
        ending = {"comma": old[-1].comma, "whitespace_after_arg": old[-1].whitespace_after_arg}
        return [*result, self._arguments[-1].with_changes(**ending)]

    def _is_positional(self, index: int) -> bool:
        leading = self._arguments[: index + 1]
        return index < len(leading) and not any(one.keyword or one.star for one in leading)

    def _find(self, name: str, position: int | None) -> int | None:
        for index, argument in enumerate(self._arguments):
            if argument.keyword and argument.keyword.value == name:
                return index
        return position if position is not None and self._is_positional(position) else None
