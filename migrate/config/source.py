"""The text of one config file, with the positions and habits that an edit must respect."""

from __future__ import annotations

import ast
import keyword
import re
from collections import Counter
from functools import cached_property
from itertools import accumulate

from migrate.source.parsing import shared_tree

_MAX_CHARACTERS = 2_000_000
_IF = re.compile(r"if\b")
_HANGING_INDENT = re.compile(r"\n\w.*[(\[{]\n([ \t]+)\S")


def is_dict_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "dict"


def is_name(key: object) -> bool:
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)


def names_in(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def only_raises(arm: list[ast.stmt]) -> bool:
    return len(arm) == 1 and isinstance(arm[0], ast.Raise)


def is_guard(node: ast.If) -> bool:
    """`if ...: raise ...`, which a config that works never enters."""
    return only_raises(node.body) and not node.orelse


def condition(test: ast.expr) -> tuple[str, bool]:
    """The code of a test without its `not`, and whether the test holds when that code does."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        code, sense = condition(test.operand)
        return code, not sense
    return ast.unparse(test), True


class ConfigError(Exception):
    """A config cannot be evaluated or edited; `path` and `line` hold the cause."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path, self.line, self.cause = path, line, cause


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        #: What the file holds, which is other than `text` if that is not Python.
        self.stored = text
        if len(text) > _MAX_CHARACTERS:
            raise ConfigError(path, 1, f"it is longer than {_MAX_CHARACTERS:,} characters")
        try:
            self._tree = shared_tree(path, text)
        except SyntaxError as error:
            raise ConfigError(path, error.lineno or 1, f"invalid syntax ({error.msg})") from None
        except (ValueError, RecursionError, MemoryError):
            raise ConfigError(path, 1, "Python cannot parse it") from None
        self.statements = self._tree.body

    def __deepcopy__(self, memo: dict[int, object]) -> Source:
        return self

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.statements for node in ast.walk(statement)]

    @cached_property
    def conditions(self) -> dict[str, ast.If | ast.IfExp]:
        """The tests that give one answer throughout the file, by their code."""
        if not _IF.search(self.text):
            return {}
        assignments = (one for one in self.statements if isinstance(one, ast.Assign))
        on_top = {node for one in assignments for t in one.targets for node in ast.walk(t)}
        stored = [n for n in self.nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
        counts = Counter(node.id for node in stored)
        varying = {node.id for node in stored if node not in on_top or counts[node.id] > 1}
        varying |= {node.arg for node in self.nodes if isinstance(node, ast.arg)}
        found: dict[str, ast.If | ast.IfExp] = {}
        for node in self.nodes:
            if not isinstance(node, ast.If | ast.IfExp) or varying & names_in(node.test):
                continue
            if isinstance(node, ast.IfExp) or not is_guard(node):
                found.setdefault(condition(node.test)[0], node)
        return found

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.lines])]

    def column(self, line: int, utf8_offset: int) -> int:
        text = self.lines[line - 1]
        return utf8_offset if text.isascii() else len(text.encode()[:utf8_offset].decode())

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        starts = self.line_starts
        if self.text.isascii():
            end = starts[node.end_lineno - 1] + node.end_col_offset
            return starts[node.lineno - 1] + node.col_offset, end
        return (
            starts[node.lineno - 1] + self.column(node.lineno, node.col_offset),
            starts[node.end_lineno - 1] + self.column(node.end_lineno, node.end_col_offset),
        )

    def text_of(self, node: ast.expr | ast.stmt) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def indent_at(self, line: int) -> str:
        text = self.lines[line - 1]
        return text[: len(text) - len(text.lstrip())]

    @cached_property
    def quote(self) -> str:
        code = re.sub("#.*", "", self.text).replace('"""', "").replace("'''", "")
        return '"' if code.count('"') > code.count("'") else "'"

    @cached_property
    def indent(self) -> str:
        found = Counter(_HANGING_INDENT.findall(f"\n{self.text}"))
        return found.most_common(1)[0][0] if found else "    "

    @cached_property
    def closes_on_own_line(self) -> bool:
        """Whether calls end as black leaves them, rather than as yapf does."""
        text = f"\n{self.text}"
        return len(re.findall(r"\n\s*[)}]", text)) > len(re.findall(r"(?m)\n\s.*\)$", text))

    @cached_property
    def prefers_braces(self) -> bool:
        if "{" not in self.text:
            return False
        braces = sum(isinstance(node, ast.Dict) and bool(node.keys) for node in self.nodes)
        return braces > sum(map(is_dict_call, self.nodes))

    @cached_property
    def width(self) -> int:
        """79 columns, unless the author's code lines are usually allowed more."""
        lengths = sorted(len(line) for line in self.lines if "#" not in line)
        return max(88 if self.closes_on_own_line else 79, min(120, [0, 0, 0, *lengths][-3]))
