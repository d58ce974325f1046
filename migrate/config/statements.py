"""Rewrite the statements of a config file so that it defines the given names and values."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from migrate.config.environment import Expression
from migrate.config.evaluate import Evaluated
from migrate.config.expressions import BASE
from migrate.config.overrides import NOTHING
from migrate.config.printer import Kept, Printer
from migrate.config.render import Renderer
from migrate.config.resolved import Rewording
from migrate.config.source import Source, names_in
from migrate.config.values import SEQUENCES, Origin, Section, nested, same

#: Their parts have origins of their own.
_WRITTEN_OUT = (ast.Constant, ast.List, ast.Dict, ast.Tuple, ast.Call)
_DIRECTIVE = re.compile(r"#\s*(yapf|fmt|flake8|noqa|pylint|!|.*coding[:=]|.*copyright)", re.I)


def rewrite_statements(
    file: Evaluated,
    own: dict[str, Any],
    inherited: Section,
    fold: bool,
    rewordings: dict[str, Rewording],
) -> str:
    """`fold` writes out every variable that the file builds in several steps."""
    return _Rewrite(file, own, inherited, fold).text(rewordings)


def without(file: Evaluated, names: set[str], inherited: Section, fold: bool) -> str:
    """The file less these variables, functions and imports."""
    own = {key: value for key, value in file.own.items() if key not in names}
    rewrite = _Rewrite(file, own, inherited, fold)
    for index, one in enumerate(file.statements):
        if one.writes and one.writes <= names & file.private.keys():
            rewrite.stale.add(index)
    return rewrite.text({})


class _Rewrite:
    def __init__(self, file: Evaluated, own: dict[str, Any], inherited: Section, fold: bool):
        self.file, self.source, self.own = file, file.source, own
        self.statements = file.statements
        self.writers: dict[str, list[int]] = defaultdict(list)
        for index, statement in enumerate(self.statements):
            for name in statement.writes:
                self.writers[name].append(index)
        self.names: dict[str, Any] = {BASE: inherited}
        self.renderer = Renderer(self.source, self.names, inherited)
        self.changed = self._changed_names(inherited, fold)
        self.stale = {i for i, one in enumerate(self.statements) if self._is_stale(one)}
        #: The names to be written in place of, or after, each statement.
        self.slots: dict[int, list[str]] = defaultdict(list)
        self._place()

    def _changed_names(self, inherited: Section, fold: bool) -> set[str]:
        old = self.file.own
        changed = {
            name
            for name in old.keys() | self.own.keys()
            if not same(old.get(name, NOTHING), self.own.get(name, NOTHING))
        }
        if any(BASE in one.reads for one in self.statements) and not same(
            inherited, self.file.inherited
        ):
            changed.add(BASE)
        stepwise = [
            one
            for one in self.statements
            if not one.assigned or len(self.writers[one.assigned]) > 1
            if not one.writes <= self.file.private.keys()
        ]
        while True:
            more = {
                name
                for one in self.statements
                if one in stepwise or (one.assigned and one.assigned not in old)
                if fold or changed & {*one.reads, *one.writes}
                for name in one.writes - self.file.private.keys()
            }
            if more <= changed:
                return changed
            changed |= more

    def _is_stale(self, statement: Any) -> bool:
        reads = () if statement.has_effect and not statement.writes else statement.reads
        return not self.changed.isdisjoint([*statement.writes, *reads])

    def _home(self, name: str) -> int:
        """The statement that will define a name which the file already has."""
        plain = [index for index in self.writers[name] if self.statements[index].assigned]
        return (plain or self.writers[name])[-1]

    def _place(self) -> None:
        placed = {name: self._home(name) for name in self.own if name in self.file.own}
        for name, index in placed.items():
            if index in self.stale:
                self.slots[index].append(name)
        vacated = self.stale - set(placed.values())
        starts = [one.node.lineno for one in self.statements]
        previous = len(self.statements) - 1
        for name, value in self.own.items():
            if name not in placed:
                origins = [o for o in _origins(name, value) if o.source is self.source]
                lines = dict.fromkeys([origin.node.lineno for origin in origins])
                givers = [bisect_right(starts, line) - 1 for line in lines]
                givers = [i for i in givers if type(self.statements[i].node) is not ast.FunctionDef]
                index = next((i for i in givers if i in vacated), givers[0] if givers else previous)
                # It must follow the variables that it can go on using.
                computed = {o.node for o in origins if not isinstance(o.node, _WRITTEN_OUT)}
                used = set().union(*map(names_in, computed))
                placed[name] = max([index, *(placed[one] for one in used & placed.keys())])
                self.slots[placed[name]].append(name)
            previous = placed[name]

    def text(self, rewordings: dict[str, Rewording]) -> str:
        source, edits = self.source, []
        emptied = [index for index in sorted(self.stale) if not self.slots[index]]
        for index in emptied:
            node = self.statements[index].node
            remark = _remark(source, node)
            self.renderer.loose_comments[node] = _heading(source, node), remark
            if isinstance(node, ast.Assign):
                has_heading = _has_heading_to_itself(source, node)
                if has_heading or not _DIRECTIVE.match(remark.strip()):
                    self.renderer.dissolved[node.value] = node, has_heading
        written: dict[int, list[str]] = {}
        for index, statement in enumerate(self.statements):
            if index not in self.stale:
                self._define(statement.writes, index)
            written[index] = [self._assignment(name, index) for name in self.slots[index]]
        lost = self._lost_comments(written)
        self._reword(rewordings, written, lost)
        for index, statement in enumerate(self.statements):
            node, following = statement.node, written[index]
            if index in self.stale:
                # A remark at the end of the line belongs to the first of the new statements.
                count = 1 if _remark(source, node) else len(following)
                lines, following = [*lost.get(index, ()), *following[:count]], following[count:]
                if lines:
                    # A comment cannot start in the middle of a line.
                    new = "\n" * bool(node.col_offset) + "\n".join(lines)
                    edits.append((*source.span(node), new))
                else:
                    edits.append(self._removal(node))
            if following:
                end = source.line_starts[node.end_lineno or 1] - 1
                edits.append((end, end, "".join(f"\n{line}" for line in following)))
        appended = [self._assignment(name, -1) for name in self.slots[-1]]
        text = _splice(source.text, [*self._imports(), *edits])
        if appended:
            text = "\n".join([*([text.rstrip("\n")] if text.strip() else []), *appended, ""])
        return text

    def _imports(self) -> list[tuple[int, int, str]]:
        private = self.file.private
        missing = [one for one in self.renderer.modules if private.get(one) != Expression.of(one)]
        if not missing:
            return []
        nodes = [one.node for one in self.statements if not _must_be_first(one.node)]
        line = nodes[0].lineno - len(_heading(self.source, nodes[0])) if nodes else 1
        start = self.source.line_starts[line - 1]
        gap = "" if nodes and isinstance(nodes[0], ast.Import | ast.ImportFrom) else "\n"
        return [(start, start, "".join(f"import {name}\n" for name in sorted(missing)) + gap)]

    def _define(self, names: set[str], index: int) -> None:
        for name in names:
            value = self.own.get(name, self.file.private.get(name, NOTHING))
            if value is not NOTHING and self.writers[name][-1] == index:
                self.names[name] = value

    def _assignment(self, name: str, index: int) -> str:
        value, prefix = self.own[name], f"{name} = "
        node = self.statements[index].node if index >= 0 else None
        key: object = name
        if isinstance(node, ast.Assign) and self.statements[index].assigned == name:
            key = next(key for key in self.file.own if key == name)
        doc = self._twin(name, index) or self.renderer.doc(value, key)
        if not isinstance(node, ast.For):  # what a loop leaves behind is no name to build on
            self.names[name] = value
        comments = [f"# {line}\n" for line in (getattr(name, "comment", None) or "").splitlines()]
        return "".join(comments) + prefix + Printer(self.source).print(doc, len(prefix), "")

    def _twin(self, name: str, index: int) -> Kept | None:
        """A new setting that repeats the one just written names it, as an author would."""
        earlier = self.slots[index][: self.slots[index].index(name)]
        if name in self.file.own or not (earlier and same(self.own[earlier[-1]], self.own[name])):
            return None
        parts = [part for part in nested(self.own[name]) if isinstance(part, dict)]
        is_new = parts and not any(getattr(part, "literal", None) for part in parts)
        return Kept(earlier[-1]) if is_new else None

    def _lost_comments(self, written: dict[int, list[str]]) -> dict[int, list[str]]:
        """Comments from inside rewritten statements that found no other place stay above them."""
        old = {i: _comments(self.source.text_of(self.statements[i].node)) for i in self.stale}
        if not any(old.values()):
            return {}
        kept = "".join(f"{line}\n" for lines in written.values() for line in lines)
        kept = re.sub(r"[ \t]+\n", "\n", kept)
        return {
            index: [comment for comment in dict.fromkeys(comments) if f"{comment}\n" not in kept]
            for index, comments in old.items()
        }

    def _reword(
        self,
        rewordings: dict[str, Rewording],
        written: dict[int, list[str]],
        lost: dict[int, list[str]],
    ) -> None:
        for index in sorted(self.stale):
            statement = self.statements[index]
            if reword := rewordings.get(statement.assigned or ""):
                lost[index] = [reword(comment, True) for comment in lost.get(index, ())]
                for comment in _comments(self.source.text_of(statement.node)):
                    old, new = f"{comment}\n", f"{reword(comment, False)}\n"
                    for lines in written.values() if old != new else ():
                        lines[:] = [line.replace(old, new) for line in lines]

    def _removal(self, node: ast.stmt) -> tuple[int, int, str]:
        source = self.source
        start, end = source.span(node)
        line_end = min(source.line_starts[node.end_lineno or 1], len(source.text))
        rest = source.text[end:line_end]
        if separator := re.match(r"[ \t]*;[ \t]*", rest):
            return start, end + separator.end(), ""
        if node.col_offset:
            return start, end, ""
        if node not in self.renderer.loose_comments:
            start = source.line_starts[node.lineno - 1 - len(_heading(source, node))]
        elif self.renderer.loose_comments[node][1] and not _DIRECTIVE.match(rest.strip()):
            return start, line_end, rest.lstrip()
        return start, line_end, ""


def _must_be_first(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or getattr(node, "module", None) == "__future__"


def _origins(key: object, value: Any) -> Iterator[Origin]:
    pending = [value, key]
    while pending:
        if origin := getattr(part := pending.pop(), "origin", None):
            yield origin
        if isinstance(part, dict):
            pending += reversed([*chain.from_iterable(part.items())])
        elif isinstance(part, SEQUENCES):
            pending += reversed(part)


def _heading(source: Source, node: ast.stmt) -> list[str]:
    """The comment lines directly above a statement."""
    position = source.statements.index(node)
    floor = (source.statements[position - 1].end_lineno or 0) if position else 0
    lines: list[str] = []
    for line in reversed(source.lines[floor : node.lineno - 1]):
        if not line.startswith("#") or _DIRECTIVE.match(line):
            break
        lines.insert(0, line)
    return lines


def _has_heading_to_itself(source: Source, node: ast.Assign) -> bool:
    """Otherwise it is the title of a run of statements, and stays with the others."""
    following = "".join(source.lines[node.end_lineno or 1 :][:1]).strip()
    is_named = ast.unparse(node.targets[0]) in " ".join(_heading(source, node)).split()
    return not following or (is_named and following.startswith("#"))


def _remark(source: Source, node: ast.stmt) -> str:
    rest = source.text[source.span(node)[1] : source.line_starts[node.end_lineno or 1] - 1]
    return rest if rest.lstrip().startswith("#") else ""


@lru_cache(maxsize=256)
def _comments(text: str) -> list[str]:
    if "#" not in text:
        return []
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT]


def _splice(text: str, edits: list[tuple[int, int, str]]) -> str:
    result, position = "", 0
    for start, end, replacement in edits:
        result += text[position:start] + replacement
        position = max(position, end)
        if not replacement and (not result or result.endswith("\n\n")):
            # The blank lines on both sides of a removed statement would pile up.
            while text.startswith("\n", position):
                position += 1
    result += text[position:]
    return result.rstrip("\n") + "\n" if position >= len(text) and result else result
