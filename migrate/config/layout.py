"""Read how a dict, list or tuple is laid out: its line breaks and comments."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field

from migrate.config.source import Source


@dataclass
class Gap:
    """The white space between two entries, or between an entry and a bracket."""

    #: The comment that ends the line before the gap, with the spaces in front of it.
    comment: str = ""
    #: Whole lines in the gap: comments, and "" for a blank one.
    lines: list[str] = field(default_factory=list)
    breaks: bool = False


@dataclass(frozen=True)
class Layout:
    #: One more than there are entries: gap i comes before entry i.
    gaps: list[Gap]
    trailing_comma: bool


def children(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Call):
        return [*node.args, *(keyword.value for keyword in node.keywords)]
    return node.values if isinstance(node, ast.Dict) else getattr(node, "elts", [])


def layout_of(source: Source, node: ast.expr) -> Layout:
    parts = children(node)
    if node.lineno == node.end_lineno:
        return Layout([Gap() for _ in range(len(parts) + 1)], trailing_comma=False)
    start, end = source.span(node)
    stops = [source.span(part)[1] for part in parts]
    starts = [source.span(entry)[0] for entry in _entries(node)]
    between = [source.text[a:b] for a, b in zip([start, *stops], [*starts, end], strict=True)]
    after_last = "".join(line.partition("#")[0] for line in between[-1].split("\n"))
    return Layout([_gap(text) for text in between], bool(parts) and "," in after_last)


def _entries(node: ast.expr) -> list[ast.expr | ast.keyword]:
    """What each entry begins with. No string can stand between that and the entry before."""
    if isinstance(node, ast.Call):
        return [*node.args, *node.keywords]
    if isinstance(node, ast.Dict):
        return [key or value for key, value in zip(node.keys, node.values, strict=True)]
    return [*children(node)]


def _gap(text: str) -> Gap:
    first, *rest = text.split("\n")
    comment = re.search(r"[ \t]*#.*", first)
    lines = ["".join(line.partition("#")[1:]) for line in rest[:-1]]
    return Gap(comment[0] if comment else "", lines, breaks=bool(rest))
