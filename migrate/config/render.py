"""Spell a value, reusing the author's expressions wherever they still give it."""

from __future__ import annotations

import ast
import sys
from typing import Any

from migrate.config.environment import as_code, is_expression
from migrate.config.evaluate import freeze
from migrate.config.expressions import BASE, FAULTS
from migrate.config.interpreter import Interpreter
from migrate.config.layout import children, layout_of
from migrate.config.printer import Entry, Group, Kept
from migrate.config.source import Source, is_dict_call, is_name, names_in
from migrate.config.values import CONTAINERS, DELETE, Origin, Section, origin_of, same

_UNKNOWN = object()
_DISPLAYS = (ast.List, ast.Tuple, ast.Dict)
_SIMPLE = (ast.Name, ast.Subscript, ast.Attribute, ast.Call)


class Renderer:
    """`names` holds the new values of the variables that are defined so far."""

    def __init__(self, source: Source, names: dict[str, Any], inherited: Section) -> None:
        self.source, self.names, self.inherited = source, names, inherited
        #: Comments of removed statements, to be put beside the values that move out of them.
        self.loose_comments: dict[ast.AST, tuple[list[str], str]] = {}
        #: By their values, the removed statements. The remark goes with any part that moves, and
        #: so does the heading if the statement has it to itself.
        self.dissolved: dict[ast.AST, tuple[ast.stmt, bool]] = {}
        #: The modules that newly written expressions need.
        self.modules: set[str] = set()
        self._placed: set[tuple[ast.AST, int]] = set()

    def doc(self, value: Any, key: object = None) -> Kept | Group:
        for origin in self._local(
            origin_of(value), origin_of(key), getattr(value, "literal", None)
        ):
            if kept := self._reuse(origin, value):
                return kept
        if isinstance(value, CONTAINERS):
            return self._group(value, key)
        return Kept(self._scalar(value))

    def _local(self, *origins: Origin | None) -> list[Origin]:
        found: dict[ast.AST, Origin] = {}
        for origin in origins:
            if origin and origin.source is self.source:
                found.setdefault(origin.node, origin)
        return list(found.values())

    def _evaluate(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        try:
            evaluator = Interpreter(self.source, self.names, pure=True)
            value = evaluator.value(node)
            uses_base = BASE in evaluator.reads
            return freeze(value, None, self.inherited) if uses_base else value
        except FAULTS:
            return _UNKNOWN

    def _reuse(self, origin: Origin, value: Any) -> Kept | None:
        node, text = origin.node, self.source.text_of(origin.node)
        if origin.template != "{}":
            return self._derive(origin, text, value)
        if _has_other_keys(node, value) or not same(value, self._evaluate(node)):
            repairs = (self._concatenate, self._repeat, self._follow_base)
            return next(filter(None, (repair(node, value) for repair in repairs)), None)
        is_display = isinstance(node, _DISPLAYS) or is_dict_call(node)
        bare_tuple = isinstance(node, ast.Tuple) and not _is_parenthesised(text, node)
        if bare_tuple or ("\n" in text and not (is_display or isinstance(node, ast.ListComp))):
            text = f"({text})" if bare_tuple or not _stands_alone(text) else text
        kept = Kept(
            text,
            self.source.column(node.lineno, node.col_offset),
            self.source.indent_at(node.lineno),
        )
        if is_display:
            kept.expand = lambda: self._group(value, None)
        return kept

    def _derive(self, origin: Origin, text: str, value: Any) -> Kept | None:
        if not any(isinstance(part, ast.Name) for part in ast.walk(origin.node)):
            return None
        text = origin.template.format(text if isinstance(origin.node, _SIMPLE) else f"({text})")
        node = ast.parse(text, mode="eval").body
        return Kept(text) if BASE not in text and same(value, self._evaluate(node)) else None

    def _concatenate(self, node: ast.expr, value: Any) -> Kept | None:
        """Keep `common + extra` where the variables changed along with their sum."""
        if not (isinstance(node, ast.BinOp) and isinstance(value, list)):
            return None
        head = self._evaluate(node.left) if isinstance(node.left, ast.Name) else None
        if not (isinstance(head, list) and head and same(value[: len(head)], head)):
            return None
        rest = value[len(head) :]

        def expand() -> Group:
            group = self._group(rest, None)
            group.opening = f"{self.source.text_of(node.left)} + ["
            group.closes_on_own_line = True
            return group

        return Kept("\n", column=-1, expand=expand)

    def _repeat(self, node: ast.expr, value: Any) -> Kept | None:
        """Keep `[dict(...) for _ in stages]` where every element changed alike."""
        if not (isinstance(node, ast.ListComp) and isinstance(value, list) and value):
            return None
        counted = ast.ListComp(ast.Constant(None), node.generators)
        rounds = Interpreter(self.source, self.names, pure=True)
        try:
            if len(rounds.value(counted)) != len(value):
                return None
        except FAULTS:
            return None
        if not all(same(item, value[0]) for item in value):
            return None
        clause = self.source.text[self.source.span(node.elt)[1] : self.source.span(node)[1] - 1]
        if not clause.lstrip().startswith("for") or "#" in clause:
            return None
        entry = Entry("", self.doc(value[0]), suffix=clause.strip())
        return Kept("\n", column=-1, expand=lambda: Group("[", "]", [entry]))

    def _follow_base(self, node: ast.expr, value: Any) -> Kept | None:
        """Point `{{_base_.old.key}}` at the place where the value now is."""
        if not (isinstance(node, ast.Set) and isinstance(value, dict | list) and value):
            return None
        level: list[tuple[str, Any]] = [(BASE, self.inherited)]
        while level:
            for path, item in level:
                if same(value, item):
                    return Kept("{{" + path + "}}")
            level = [
                (f"{path}.{key}", child)
                for path, item in level
                if isinstance(item, dict)
                for key, child in item.items()
                if is_name(key)
            ]
        return None

    def _scalar(self, value: Any) -> str:
        if isinstance(value, str) and not is_expression(value):
            text, quote = repr(str(value)), self.source.quote
            return text if "'" in value or '"' in value else quote + text[1:-1] + quote
        code = as_code(value)
        if not isinstance(value, int | float | None):
            self.modules |= names_in(ast.parse(code)) & sys.stdlib_module_names
        return code

    def _display(self, value: Any, key: object) -> ast.expr | None:
        """The container in this file that `value` is an edited form of."""
        entry = None if getattr(key, "is_renamed", False) else origin_of(key)
        for origin in self._local(getattr(value, "literal", None), entry):
            node = origin.node
            if isinstance(value, dict):
                if isinstance(node, ast.Dict) or is_dict_call(node):
                    return node
            elif isinstance(node, ast.List | ast.Tuple):
                return node
        return None

    def _group(self, value: Any, key: object) -> Group:
        node = self._display(value, key)
        if isinstance(value, dict):
            braces = isinstance(node, ast.Dict) if node else self.source.prefers_braces
            braces = braces or not all(map(is_name, value))
            group = Group("{", "}", []) if braces else Group("dict(", ")", [])
            placed = self._dict_entries(value, node, braces)
        else:
            group = Group("[", "]", []) if isinstance(value, list) else Group("(", ")", [])
            placed = [(origin_of(item), Entry("", self.doc(item))) for item in value]
        group.entries = [entry for _, entry in placed]
        if node is not None:
            self._copy_layout(group, node, placed)
        for origin, entry in placed:
            if origin and origin.source is self.source and origin.parent is not node:
                self._bring_comments(origin, entry)
        return group

    def _dict_entries(
        self, value: dict[Any, Any], node: ast.expr | None, braces: bool
    ) -> list[tuple[Origin | None, Entry]]:
        remaining, ranked = dict(value), []
        for index, prefix, part in _spreads(node, braces):
            spread = self._evaluate(part)
            if isinstance(spread, dict) and spread and spread.keys() <= remaining.keys():
                # A positional dict, or `**` in braces, may be overridden by later entries.
                equal = [key for key in spread if same(spread[key], remaining[key])]
                if len(equal) == len(spread) or (equal and (braces or not prefix)):
                    remaining = {k: v for k, v in remaining.items() if k not in equal}
                    rank = index if len(equal) == len(spread) and prefix else -2
                    entry = Entry(prefix, Kept(self.source.text_of(part)))
                    ranked.append((rank, Origin(self.source, part, node, index), entry))
        rank = -1
        result: list[tuple[int, Origin | None, Entry]] = list(ranked)
        for key, item in remaining.items():
            origin = next(iter(self._local(origin_of(key), origin_of(item))), None)
            if origin and origin.parent is node:
                rank = origin.index
            name = f"{self._scalar(key)}: " if braces else f"{key}="
            entry = Entry(name, self.doc(item, key))
            if comment := getattr(key, "comment", None):
                entry.above = [f"# {line}" for line in comment.splitlines()]
            is_new_delete = key == DELETE and origin is None
            result.append((-1 if is_new_delete else rank, origin, entry))
        return [(origin, entry) for _, origin, entry in sorted(result, key=lambda row: row[0])]

    def _copy_layout(
        self, group: Group, node: ast.expr, placed: list[tuple[Origin | None, Entry]]
    ) -> None:
        if node.lineno == node.end_lineno:
            group.old_end = len(self.source.lines[node.lineno - 1].partition("#")[0].rstrip())
            return
        layout, count = layout_of(self.source, node), len(children(node))
        gaps = layout.gaps
        kept = {o.index: entry for o, entry in reversed(placed) if o and o.parent is node}
        group.exploded = count > 0 and all(gap.breaks for gap in gaps[count > 1 : count])
        group.aligned = not gaps[0].breaks and any(gap.breaks for gap in gaps[1:count])
        if any(gap.breaks for gap in gaps):
            group.trailing_comma, group.closes_on_own_line = layout.trailing_comma, gaps[-1].breaks
        if count == 1 and not (gaps[-1].breaks or "\n" in self.source.text_of(children(node)[0])):
            group.exploded = False  # a lone entry that hangs only because the line was full
        group.shrank = (
            len(placed) < count and group.opening == "dict(" and not layout.trailing_comma
        )
        group.opening_comment = gaps[0].comment
        waiting: list[str] = []
        for index in range(count):
            waiting += gaps[index].lines
            if entry := kept.get(index):
                entry.above, waiting = [*waiting, *entry.above], []
                entry.comment = gaps[index + 1].comment
                self._placed.add((node, index))
                entry.starts_line = gaps[index].breaks or not (
                    group.exploded or group.opening in "(["
                )
            elif (node, index) in self._placed:
                waiting = []
        group.last_lines = [*waiting, *gaps[-1].lines]

    def _bring_comments(self, origin: Origin, entry: Entry) -> None:
        """Comments travel with an entry that moves to another container, once."""
        parent = origin.parent
        if parent is None or (parent, origin.index) in self._placed:
            return
        self._placed.add((parent, origin.index))
        if parent in self.loose_comments:
            above, entry.comment = self.loose_comments.pop(parent)
            entry.above = [*above, *entry.above]
        elif isinstance(parent, ast.expr) and "#" in self.source.text_of(parent):
            gaps = layout_of(self.source, parent).gaps
            if origin.index + 1 < len(gaps):
                entry.above = [*filter(None, gaps[origin.index].lines), *entry.above]
                entry.comment = gaps[origin.index + 1].comment
        statement, has_heading = self.dissolved.get(parent, (None, False))
        if statement and statement in self.loose_comments:
            above, remark = self.loose_comments.pop(statement)
            if not has_heading:
                self.loose_comments[statement], above = (above, ""), []
            entry.above = [*above, *filter(None, [remark.strip()]), *entry.above]


def _has_other_keys(node: ast.expr, value: Any) -> bool:
    """Saves evaluating a large dict only to find that it changed."""
    if not (isinstance(node, ast.Call) and is_dict_call(node) and isinstance(value, dict)):
        return False
    names = {entry.arg for entry in node.keywords}
    return not node.args and None not in names and names != value.keys()


def _spreads(node: ast.expr | None, braces: bool) -> list[tuple[int, str, ast.expr]]:
    if isinstance(node, ast.Dict):
        pairs = enumerate(zip(node.keys, node.values, strict=True))
        return [(index, "**", part) for index, (key, part) in pairs if key is None]
    if not isinstance(node, ast.Call):
        return []
    found = [(0, "**" if braces else "", part) for part in node.args]
    keywords = enumerate(node.keywords, len(found))
    return found + [(index, "**", entry.value) for index, entry in keywords if entry.arg is None]


def _is_parenthesised(text: str, node: ast.Tuple) -> bool:
    if not node.elts:
        return True
    first = node.elts[0]
    starts_apart = (first.lineno, first.col_offset) != (node.lineno, node.col_offset)
    return starts_apart and text.endswith(")")


def _stands_alone(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except SyntaxError:
        return False
    return True
