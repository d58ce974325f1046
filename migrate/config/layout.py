"""Read, with libcst, how a dict, list or tuple is laid out: its line breaks and comments."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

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
    # libcst is slow, so it sees this container alone, with a stand-in for each value.
    position, end = source.span(node)
    pieces = []
    for part in parts:
        start, stop = source.span(part)
        pieces += [source.text[position:start], "_"]
        position = stop
    skeleton = "".join([*pieces, source.text[position:end]])
    bare_tuple = isinstance(node, ast.Tuple) and not skeleton.startswith("(")
    return _parse(f"({skeleton})" if bare_tuple else skeleton)


@lru_cache(maxsize=4096)
def _parse(skeleton: str) -> Layout:
    import libcst as cst

    node: Any = cst.parse_expression(skeleton)
    entries: Any
    left: Any
    right: Any
    if isinstance(node, cst.Call):
        entries, opening, closing = node.args, node.whitespace_before_args, None
    else:
        if isinstance(node, cst.Tuple):
            left, right = node.lpar[-1], node.rpar[0]
        elif isinstance(node, cst.List):
            left, right = node.lbracket, node.rbracket
        else:
            left, right = node.lbrace, node.rbrace
        entries, opening, closing = node.elements, left.whitespace_after, right.whitespace_before
    spaces: list[list[Any]] = [[opening]]
    for entry in entries:
        comma = entry.comma
        around = [comma.whitespace_before, comma.whitespace_after] if _is_comma(comma) else []
        spaces.append([*around, getattr(entry, "whitespace_after_arg", None)])
    spaces[-1].append(closing)
    return Layout([_gap(run) for run in spaces], bool(entries) and _is_comma(entries[-1].comma))


def _is_comma(node: Any) -> bool:
    return hasattr(node, "whitespace_after")


def _gap(spaces: list[Any]) -> Gap:
    gap = Gap()
    for space in spaces:
        if not hasattr(space, "first_line"):
            continue
        gap.breaks = True
        if space.first_line.comment:
            gap.comment += space.first_line.whitespace.value + space.first_line.comment.value
        gap.lines += [line.comment.value if line.comment else "" for line in space.empty_lines]
    return gap
