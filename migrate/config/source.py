"""The text of one config file, with the positions and habits that an edit must respect."""

from __future__ import annotations

import ast
import re
import warnings
from collections import Counter
from functools import cached_property

_MAX_CHARACTERS = 2_000_000
_HANGING_INDENT = re.compile(r"^\w.*[(\[{]\n([ \t]+)\S", re.MULTILINE)


def is_dict_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "dict"


class ConfigError(Exception):
    """A config cannot be evaluated or edited; `path` and `line` hold the cause."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path, self.line, self.cause = path, line, cause


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        if len(text) > _MAX_CHARACTERS:
            raise ConfigError(path, 1, f"it is longer than {_MAX_CHARACTERS:,} characters")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # such as "\d" in a Windows path
                self.statements = ast.parse(text).body
        except SyntaxError as error:
            raise ConfigError(path, error.lineno or 1, f"invalid syntax ({error.msg})") from None
        except (ValueError, RecursionError, MemoryError):
            raise ConfigError(path, 1, "Python cannot parse it") from None

    def __deepcopy__(self, memo: dict[int, object]) -> Source:
        return self

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for statement in self.statements for node in ast.walk(statement)]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        starts = [0]
        for line in self.lines:
            starts.append(starts[-1] + len(line) + 1)
        return starts

    def column(self, line: int, utf8_offset: int) -> int:
        text = self.lines[line - 1]
        return utf8_offset if text.isascii() else len(text.encode()[:utf8_offset].decode())

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        starts = self.line_starts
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
        code = re.sub(r"#.*|\"\"\"|'''", "", self.text)
        return '"' if code.count('"') > code.count("'") else "'"

    @cached_property
    def indent(self) -> str:
        found = Counter(_HANGING_INDENT.findall(self.text))
        return found.most_common(1)[0][0] if found else "    "

    @cached_property
    def closes_on_own_line(self) -> bool:
        """Whether calls end as black leaves them, rather than as yapf does."""
        own_line = len(re.findall(r"^\s*[)}]", self.text, re.MULTILINE))
        return own_line > len(re.findall(r"^\s.*\)$", self.text, re.MULTILINE))

    @cached_property
    def prefers_braces(self) -> bool:
        braces = sum(isinstance(node, ast.Dict) and bool(node.keys) for node in self.nodes)
        return braces > sum(map(is_dict_call, self.nodes))

    @cached_property
    def width(self) -> int:
        """79 columns, unless the author's code lines are usually allowed more."""
        lengths = sorted(len(line) for line in self.lines if "#" not in line)
        return max(88 if self.closes_on_own_line else 79, min(120, [0, 0, 0, *lengths][-3]))
