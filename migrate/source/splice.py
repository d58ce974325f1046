"""Queued replacements in a module's text, made all at once."""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import dedent

import libcst as cst

from migrate.source.module import Located, PythonModule
from migrate.source.quoting import fitted
from migrate.source.syntax import CallEditor, concrete_expression, render


@dataclass(frozen=True)
class _Splice:
    start: int
    end: int
    text: str


class SplicedModule(PythonModule):
    """Nodes and positions stay those of the unedited text until the edits are taken."""

    def __init__(self, path: str, text: str, name: str, tree: ast.Module | None = None) -> None:
        super().__init__(path, text, name, tree)
        self._splices: list[_Splice] = []
        self._removed: list[ast.stmt] = []
        self._removed_lines: list[tuple[int, int, ast.stmt]] = []

    def splice(self, start: int, end: int, text: str) -> None:
        if self.text[start:end] != text:
            self._splices += [_Splice(*one) for one in fitted(self, start, end, text)]

    def replace(self, node: Located, code: str) -> None:
        """Put `code`, exactly as given, where `node` stands."""
        self.splice(*self.span(node), code)

    def rewrite(self, node: ast.expr, change: Callable[[cst.BaseExpression], cst.CSTNode]) -> None:
        """Replace an expression with what `change` makes of its libcst form."""
        self.replace(node, render(change(concrete_expression(self, node))))

    @contextmanager
    def edit_call(self, call: ast.Call) -> Iterator[CallEditor]:
        editor = CallEditor(self, call)
        yield editor
        self.replace(call, editor.code())

    def replace_statement(self, statement: ast.stmt, code: str) -> None:
        """Like the insertions, this takes code in four spaces and single quotes and restyles it."""
        start = self.span(statement)[0]
        if (line := self.first_line(statement)) < statement.lineno:
            start = self.line_start(line) + len(self.indent(statement))
        self.splice(start, self.span(statement)[1], self._restyled(code, statement).strip())

    def insert_before(self, statement: ast.stmt, code: str) -> None:
        """Insert above `statement` and above the comment that introduces it."""
        if not self._starts_line(statement):
            start = self.span(statement)[0]
            self.splice(start, start, f"{self._restyled(code, statement).strip()}; ")
            return
        start = self.line_start(self.line_with_comments(statement))
        self.splice(start, start, self._restyled(code, statement))

    def insert_after(self, statement: ast.stmt, code: str) -> None:
        if not self._starts_line(statement):
            end = self.span(statement)[1]
            self.splice(end, end, f"; {self._restyled(code, statement).strip()}")
            return
        end = self.line_start((statement.end_lineno or statement.lineno) + 1)
        opening = "" if self.text[:end].endswith("\n") else "\n"
        self.splice(end, end, opening + self._restyled(code, statement))

    def remove(self, statement: ast.stmt, comments: bool = False) -> None:
        """Remove a statement, and if asked the comment above it. An emptied block gets `pass`."""
        if statement in self._removed:
            return
        self._removed.append(statement)
        start, end = self.span(statement)
        block = self.block(statement)
        emptied = block is not self.tree.body and all(one in self._removed for one in block)
        last = statement.end_lineno or statement.lineno
        rest = self.text[end : self.line_start(last + 1)]
        if emptied or not self._starts_line(statement) or rest.lstrip().startswith(";"):
            separator = None if emptied else re.match(r"[ \t]*;[ \t]*(?=[^\s#])", rest)
            if separator:
                self.splice(start, end + separator.end(), "")
            else:
                self.replace_statement(statement, "pass")
            return
        first = self.line_with_comments(statement) if comments else self.first_line(statement)
        self._removed_lines.append((first, last, statement))

    def take_text(self) -> tuple[str, bool]:
        """The text with the queued edits made, and whether any had to wait for an earlier one."""
        self._splice_removed_lines()
        accepted: list[_Splice] = []
        deferred = False
        for new in dict.fromkeys(self._splices):
            clashes = [old for old in accepted if old.start < new.end and new.start < old.end]
            # Neighbouring removals may both claim the blank lines between them.
            if clashes and (new.text or any(old.text for old in clashes)):
                deferred = True
            else:
                accepted.append(new)
        self._splices, self._removed, self._removed_lines = [], [], []
        pieces, position = [], 0
        for splice in sorted(accepted, key=lambda one: (one.start, one.end)):
            pieces += [self.text[position : splice.start], splice.text]
            position = max(position, splice.end)
        return "".join([*pieces, self.text[position:]]), deferred

    def _splice_removed_lines(self) -> None:
        """Neighbouring removals go as one, with the blank lines between them."""
        runs: list[tuple[int, int, ast.stmt]] = []
        for first, last, statement in sorted(self._removed_lines, key=lambda one: one[:2]):
            if runs and not "".join(self.lines[runs[-1][1] : first - 1]).strip():
                runs[-1] = runs[-1][0], max(last, runs[-1][1]), runs[-1][2]
            else:
                runs.append((first, last, statement))
        for first, last, statement in runs:
            # What is inserted among the removed lines takes their place.
            if not self._insertions_within(first, last):
                first, last = self._with_spare_blank_lines(statement, first, last)
            start, end = self.line_start(first), self.line_start(last + 1)
            inside = self._insertions_within(first, last)
            kept = [one for one in self._splices if one not in inside]
            moved = [_Splice(start, start, one.text) for one in inside]
            self._splices = [_Splice(start, end, ""), *kept, *moved]

    def _insertions_within(self, first: int, last: int) -> list[_Splice]:
        start, end = self.line_start(first), self.line_start(last + 1)
        return [one for one in self._splices if start < one.start == one.end < end]

    def _restyled(self, code: str, beside: ast.stmt) -> str:
        code = self.style.adapt(dedent(code), self.indent(beside))
        return code if code.endswith("\n") else f"{code}\n"

    def _starts_line(self, statement: ast.stmt) -> bool:
        return not self.text[self.line_start(statement.lineno) : self.span(statement)[0]].strip()

    def line_with_comments(self, statement: ast.stmt) -> int:
        line = self.first_line(statement)
        block = self.block(statement)
        index = block.index(statement)
        if index == 0 and block is self.tree.body:
            return line  # what stands above is the file's header
        floor = (block[index - 1].end_lineno or 0) if index else 0
        while line - 1 > floor and self.lines[line - 2].lstrip().startswith("#"):
            line -= 1
        return line

    def _with_spare_blank_lines(
        self, statement: ast.stmt, first: int, last: int
    ) -> tuple[int, int]:
        """Widen a removal so that only the larger of the gaps around it is left."""
        above = below = 0
        while first - above > 1 and not self.lines[first - above - 2].strip():
            above += 1
        while last + below < len(self.lines) and not self.lines[last + below].strip():
            below += 1
        if last + below == len(self.lines):
            return first - above, last + below
        if statement is self.block(statement)[0] and (first == 1 or not above):
            in_header = first > 1 and self.parent(statement) is self.tree
            return first, last if in_header else last + below
        return (first - above, last) if above <= below else (first, last + below)
