"""A notebook as ordinary files, and back.

Its Python cells make one module, so that names defined in earlier cells count. Its shell lines make
one script, and each `%%writefile` cell a file. Calls that no codemod touches mark where a cell
starts and where a magic stood.
"""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from migrate.errors import UnreadableFile
from migrate.source.parsing import parse

SUFFIX = ".ipynb"
CELLS_SUFFIX = f"{SUFFIX}.py"
CELL, MAGIC, UNREADABLE = "__cell__", "__magic__", "__unreadable_cell__"

_LINE_MAGIC = re.compile(r"([ \t]*)((?:[\w, ]+= *)?[!%].*|\?.*|[\w.*]+\?\??\s*)")
_TIMED = re.compile(r"(%(?:time|timeit)(?: +-\w ?\d*)* +)(.+)", re.S)
_SHELL_LINE = re.compile(
    r"((?:[\w, ]+= *)?!+ *|%(?:sx|system) +|%(?=pip |conda |mamba ))(.*)", re.S
)
_WRITEFILE = re.compile(r"""%%(?:writefile|file) +["']?([^-"'\s][^"']*?)["']?\s*""")
_RUNS_PYTHON = ("time", "timeit", "capture", "prun")
_RUNS_SHELL = re.compile(r"%%(?:script +)?(?:bash|sh|shell)\b")
_CELL_MARK = re.compile(rf"(?m)^(?:{CELL}|{UNREADABLE})\((\d+)\)$\n?")
_MAGIC_MARK = re.compile(rf"{MAGIC}\((\d+)\)(?:; )?")
_SHELL_MARK = re.compile(rf"(?m)^# {MAGIC}\((\d+)\)\n")


@dataclass
class Cell:
    number: int
    """Counted from 1, over cells of every kind."""
    source: str
    span: tuple[int, int]
    """Of the value of its `source`, in the notebook's text."""


def code_cells(text: str) -> list[Cell]:
    try:
        notebook = json.loads(text)
        if notebook.get("nbformat") != 4:
            raise UnreadableFile("it is not a version 4 notebook; save it with a current Jupyter")
        start, _ = dict(_members(text, 0))["cells"]
        spans = [dict(_members(text, first))["source"] for _, (first, _) in _members(text, start)]
        return [
            Cell(number, "".join(cell["source"]), span)
            for number, (cell, span) in enumerate(zip(notebook["cells"], spans, strict=True), 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise UnreadableFile(f"it is not a valid notebook ({error!r:.100})") from None


def _members(text: str, start: int) -> Iterator[tuple[Any, tuple[int, int]]]:
    """The keys of the JSON object or array at `start`, each with the span of its value."""
    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"[\s,:]*")

    def skip(position: int) -> int:
        return position + len(gap.match(text, position)[0])  # type: ignore[index]

    opening = skip(start)
    position, key = skip(opening + 1), None
    while text[position] not in "]}":
        if text[opening] == "{":
            key, position = decode(text, position)
        first = skip(position)
        _, last = decode(text, first)
        yield key, (first, last)
        position = skip(last)


@dataclass
class _Magic:
    cell: Cell
    line: int
    head: str
    command: str | None = None
    """What it hands to a shell."""


@dataclass
class Notebook:
    text: str
    cells: list[Cell]
    python: str = ""
    files: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The name and content that each `%%writefile` cell writes, by the cell's number."""
    _magics: list[_Magic] = field(default_factory=list)

    @classmethod
    def read(cls, text: str) -> "Notebook":
        notebook = cls(text, code_cells(text))
        notebook.python = "".join(map(notebook._as_python, notebook.cells))
        return notebook

    @property
    def shell(self) -> str:
        commands = ((n, magic.command) for n, magic in enumerate(self._magics) if magic.command)
        return "".join(f"# {MAGIC}({number})\n{command}\n" for number, command in commands)

    def edited(self, python: str, shell: str, files: dict[int, str]) -> str:
        """The notebook's text with these in its cells. Only sources that changed are rewritten."""
        old, new = self._sources(self.python, self.shell), self._sources(python, shell)
        text = self.text
        for cell in reversed(self.cells):
            before, after = old[cell.number], new[cell.number]
            if cell.number in files:
                head = cell.source.lstrip("\n").partition("\n")[0]
                before, after = (
                    f"{head}\n{self.files[cell.number][1]}",
                    f"{head}\n{files[cell.number]}",
                )
            if before.strip("\n") != after.strip("\n"):
                ending = cell.source[len(cell.source.rstrip("\n")) :]
                start, end = cell.span
                source = _spelled_like(text[start:end], after.strip("\n") + ending, self.text)
                text = text[:start] + source + text[end:]
        return text

    def place(self, view: str, line: int) -> tuple[int, int]:
        """The cell, and the line in it, for a line of the Python module or of the shell script."""
        lines = view.split("\n")[:line]
        for above, text in enumerate(reversed(lines)):
            if mark := _CELL_MARK.fullmatch(text):
                return int(mark[1]), max(above, 1)
            if mark := _SHELL_MARK.fullmatch(f"{text}\n"):
                magic = self._magics[int(mark[1])]
                return magic.cell.number, magic.line + max(above - 1, 0)
        return self.cells[0].number, 1

    def line_of(self, number: int, line: int) -> int:
        """Where a line of a cell stands in the notebook's own text."""
        start, end = next(cell.span for cell in self.cells if cell.number == number)
        return self.text.count("\n", 0, start) + 1 + min(line, self.text.count("\n", start, end))

    def _sources(self, python: str, shell: str) -> dict[int, str]:
        _, *parts = _SHELL_MARK.split(shell)
        commands = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))

        def magic(mark: re.Match[str]) -> str:
            number = int(mark[1])
            return self._magics[number].head + commands.get(number, "").removesuffix("\n")

        above, *parts = _CELL_MARK.split(python)
        sources = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
        if list(sources) != [cell.number for cell in self.cells]:
            raise UnreadableFile("an edit reached across its cells")
        sources[self.cells[0].number] = above + parts[1]
        return {number: _MAGIC_MARK.sub(magic, source) for number, source in sources.items()}

    def _as_python(self, cell: Cell) -> str:
        source = cell.source.replace("\r\n", "\n")
        head, newline, body = source.lstrip("\n").partition("\n")
        if written := _WRITEFILE.fullmatch(head):
            self.files[cell.number] = written[1], body.removesuffix("\n") + "\n"
            code: str | None = ""
        elif _RUNS_SHELL.match(head):
            code = self._mark(_Magic(cell, 2, head + newline, body))
        elif not head.startswith("%%"):
            code = self._without_magics(cell, source.split("\n"))
        elif head[2:].partition(" ")[0] in _RUNS_PYTHON:
            code = self._without_magics(
                cell, [self._mark(_Magic(cell, 1, head)), *body.split("\n")]
            )
        else:
            code = None
        return f"{UNREADABLE if code is None else CELL}({cell.number})\n{code or ''}\n"

    def _without_magics(self, cell: Cell, lines: list[str]) -> str | None:
        """Only a line that Python rejects is a magic: `% 2` may also continue an expression."""
        while True:
            try:
                parse(code := "\n".join(lines))
                return code
            except UnreadableFile as error:
                first = last = min(error.line, len(lines)) - 1
            if not (match := _LINE_MAGIC.fullmatch(lines[first])):
                return None
            while lines[last].endswith("\\") and last + 1 < len(lines):
                last += 1
            indent, magic = match[1], "\n".join([match[2], *lines[first + 1 : last + 1]])
            if shell := _SHELL_LINE.fullmatch(magic):
                mark = self._mark(_Magic(cell, first + 1, shell[1], shell[2]))
            elif timed := _TIMED.fullmatch(magic):
                mark = f"{self._mark(_Magic(cell, first + 1, timed[1]))}; {timed[2]}"
            else:
                mark = self._mark(_Magic(cell, first + 1, magic))
            lines[first : last + 1] = [indent + mark]

    def _mark(self, magic: _Magic) -> str:
        self._magics.append(magic)
        return f"{MAGIC}({len(self._magics) - 1})"


def _spelled_like(old: str, source: str, notebook: str) -> str:
    """A source as JSON, laid out as the editor that saved this notebook did."""
    escapes = notebook.isascii() and "\\u" in notebook
    if not old.startswith("["):
        return json.dumps(source, ensure_ascii=escapes)
    items = [json.dumps(one, ensure_ascii=escapes) for one in re.findall(r".*\n|.+", source)]
    inner = old[1:-1]
    opening, closing = inner[: len(inner) - len(inner.lstrip())], inner[len(inner.rstrip()) :]
    return f"[{opening}{f',{opening}'.join(items)}{closing}]" if items else "[]"


def is_mark(statement: ast.stmt, *names: str) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in names
    return False
