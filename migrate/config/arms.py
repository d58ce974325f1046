"""Take a config's text apart at its conditions, and put the migrated arms together again."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from textwrap import indent
from typing import Any, NamedTuple

import libcst as cst

from migrate.config.source import Source, condition, is_dict_call, names_in

#: For some of a file's conditions, whether they hold.
Choices = Mapping[str, bool]
_SHORT = 4  # lines of a statement that may as well be repeated in both arms
_parse = lru_cache(maxsize=64)(cst.parse_module)


def with_arms(text: str, choices: Choices) -> str:
    """The text with only the chosen arm in place of each of these conditions."""
    return _parse(text).visit(_Choosing(choices)).code if choices else text


class _Choosing(cst.CSTTransformer):
    def __init__(self, choices: Choices) -> None:
        self._choices = choices

    def _holds(self, test: cst.BaseExpression) -> bool | None:
        written = cst.Module([]).code_for_node(test)
        code, sense = condition(ast.parse(f"({written})", mode="eval").body)
        return self._choices[code] == sense if code in self._choices else None

    def leave_IfExp(self, original_node: cst.IfExp, updated_node: cst.IfExp) -> Any:
        holds = self._holds(original_node.test)
        if holds is None:
            return updated_node
        arm = updated_node.body if holds else updated_node.orelse
        return arm.with_changes(
            lpar=[*updated_node.lpar, *arm.lpar], rpar=[*arm.rpar, *updated_node.rpar]
        )

    def leave_Module(self, original_node: Any, updated_node: Any) -> Any:
        return updated_node.with_changes(body=self._flattened(updated_node.body))

    leave_IndentedBlock = leave_Module

    def _flattened(self, body: Sequence[Any]) -> list[Any]:
        lines = [new for one in body for new in (self._chosen(one) if _is_choice(one) else [one])]
        ends = (i for i, one in enumerate(lines, 1) if cst.Return in map(type, one.children))
        return lines[: next(ends, len(lines))]

    def _chosen(self, node: Any) -> list[Any]:
        other = node.orelse
        rest = (
            [] if other is None else self._chosen(other) if type(other) is cst.If else _arm(other)
        )
        if (holds := self._holds(node.test)) is None:
            if type(other) is cst.If:
                is_elif = len(rest) == 1 and type(rest[0]) is cst.If
                other = rest[0] if is_elif else cst.Else(cst.IndentedBlock(rest))
            return [node.with_changes(orelse=other)]
        taken, left = (_arm(node, False), rest) if holds else (rest, _arm(node, False))
        if _raises(left):
            test = cst.UnaryOperation(cst.Not(), _bracketed(node.test)) if holds else node.test
            taken = [cst.If(test, cst.IndentedBlock(left)), *taken]
        # The comments above the `if` stay, even where no statement does.
        return [*node.leading_lines, *taken]


def _is_choice(node: Any) -> bool:
    return type(node) is cst.If and not (node.orelse is None and _raises(_arm(node)))


def _raises(arm: list[Any]) -> bool:
    lines = [one for one in arm if not isinstance(one, cst.EmptyLine)]
    return len(lines) == 1 and any(type(one) is cst.Raise for one in lines[0].children)


def _arm(node: Any, with_heading: bool = True) -> list[Any]:
    """The statements of an `if` or `else`, with the comments around them as lines of their own."""
    body, heading = node.body, node.leading_lines if with_heading else ()
    if isinstance(body, cst.SimpleStatementSuite):
        return [*heading, cst.SimpleStatementLine(body.body, (), body.trailing_whitespace)]
    remark = [cst.EmptyLine(comment=body.header.comment)] if body.header.comment else []
    return [*heading, *remark, *body.body, *body.footer]


def _bracketed(node: Any) -> Any:
    is_plain = node.lpar or not isinstance(node, cst.BooleanOperation | cst.IfExp)
    return node if is_plain else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


class _Piece(NamedTuple):
    """A top-level statement, or a line between two."""

    text: str
    node: ast.stmt | None = None


def joined(code: str, holds: Source, fails: Source, model: Source) -> str:
    """One text that reads as `holds` where the condition does, and otherwise as `fails`."""
    test = model.conditions[code].test
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test = test.operand
    written = model.text_of(test) if test.lineno == test.end_lineno else code
    first, second = _pieces(holds), _pieces(fails)
    shared = next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a.text != b.text), 0
    )
    first, second = (one[:shared] + _test_first(one[shared:], test) for one in (first, second))
    matcher = SequenceMatcher(None, [p.text for p in first], [p.text for p in second], False)
    lines: list[str] = []
    for kind, a, b, c, d in matcher.get_opcodes():
        if kind == "equal":
            lines += [piece.text for piece in first[a:b]]
        else:
            lines += _branch(written, test, first[a:b], second[c:d], model.indent)
    return "\n".join([*lines, ""])


def _pieces(source: Source) -> list[_Piece]:
    lines, pieces, position = source.text.rstrip("\n").split("\n"), [], 0
    for node in source.statements:
        end = node.end_lineno or node.lineno
        if end > position:  # else it shares a line with the one before
            start = max(node.lineno - 1, position)
            pieces += [
                *map(_Piece, lines[position:start]),
                _Piece("\n".join(lines[start:end]), node),
            ]
            position = end
    return [*pieces, *map(_Piece, lines[position:])]


def _test_first(pieces: list[_Piece], test: ast.expr) -> list[_Piece]:
    """The arms may now differ earlier than the variables of the test were defined."""
    needed = names_in(test)
    early: list[_Piece] = []
    for piece in reversed(pieces):
        if piece.node and needed & _defined(piece.node):
            needed |= names_in(piece.node)
            early.insert(0, piece)
    return early + [piece for piece in pieces if piece not in early]


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(one.asname or one.name).partition(".")[0] for one in node.names}
    if isinstance(node, ast.Assign):
        return {name for target in node.targets for name in names_in(target)}
    return {node.name} if isinstance(node, ast.FunctionDef) else set()


def _branch(
    written: str, test: ast.expr, first: list[_Piece], second: list[_Piece], step: str
) -> list[str]:
    def block(pieces: list[_Piece]) -> list[str]:
        return [indent(piece.text, step) for piece in pieces if piece.text.strip()]

    before = [p.text for one in (first, second) if not _has_code(one) for p in one]
    if not _has_code(second):
        return [*before, f"if {written}:", *block(first)] if _has_code(first) else before
    if not _has_code(first):
        negated = f"({written})" if isinstance(test, ast.BoolOp | ast.IfExp) else written
        return [*before, f"if not {negated}:", *block(second)]
    if patched := _as_patches(written, first, second, step):
        return patched
    if len(second) == 1 and isinstance(second[0].node, ast.If):
        return [f"if {written}:", *block(first), f"el{second[0].text}"]
    return [f"if {written}:", *block(first), "else:", *block(second)]


def _has_code(pieces: list[_Piece]) -> bool:
    return any(piece.node for piece in pieces)


def _as_patches(written: str, first: list[_Piece], second: list[_Piece], step: str) -> list[str]:
    """Long dicts that differ in a few entries are written once, and then changed."""
    ours, theirs = ([piece for piece in one if piece.node] for one in (first, second))
    if len(ours) != len(theirs) or all(one.text.count("\n") < _SHORT for one in ours):
        return []
    changes: dict[int, list[str]] = {}
    for one, other in zip(ours, theirs, strict=True):
        match one.node, other.node:
            case ast.Assign([ast.Name(name)], new), ast.Assign([ast.Name(other_name)], old) if (
                name == other_name and _only_adds(new, old)
            ):
                changes[id(other)] = [step + line for line in _assignments(name, new, old)]
            case _:
                return []
    comments = [piece.text for piece in first if not piece.node]
    # A comment that only the first arm has would be lost with its statement.
    if any(
        one.text.count("#") > other.text.count("#") for one, other in zip(ours, theirs, strict=True)
    ):
        return []
    lines = comments
    for piece in second:
        patch = changes.get(id(piece))
        lines += [piece.text, f"if {written}:", *patch] if patch else [piece.text]
    return lines


def _entries(node: ast.expr) -> dict[Any, ast.expr] | None:
    is_plain = isinstance(node, ast.Call) and is_dict_call(node) and not node.args
    entries = {one.arg: one.value for one in getattr(node, "keywords", ())}
    return entries if is_plain and None not in entries else None


def _only_adds(new: ast.expr, old: ast.expr) -> bool:
    now, was = _entries(new), _entries(old)
    return now is not None and was is not None and was.keys() <= now.keys()


def _assignments(target: str, new: ast.expr, old: ast.expr | None) -> Iterator[str]:
    if old is not None and _only_adds(new, old):
        for key, value in (_entries(new) or {}).items():
            yield from _assignments(f"{target}[{key!r}]", value, (_entries(old) or {}).get(key))
    elif old is None or ast.dump(new) != ast.dump(old):
        yield f"{target} = {ast.unparse(new)}"
