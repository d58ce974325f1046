"""Breaking the lines that an edit made too long, as the file's author would have."""

import ast
import re
from collections.abc import Iterator

from migrate.source.python import PythonFile

_Holder = ast.Call | ast.FunctionDef | ast.AsyncFunctionDef
_COMMA = re.compile(r"[ )]*,( +)(?=\S)")
_WIDEST = 120


def wrap_new_lines(file: PythonFile, before: str) -> bool:
    """Queue one more break in each such line; False if there is none to make."""
    wide = _too_wide(file, before)
    if not (count := len(wide)):
        return False
    holders: list[_Holder] = [*file.nodes(ast.FunctionDef), *file.nodes(ast.AsyncFunctionDef)]
    holders += [one for one in file.nodes(ast.Call) if not file.enclosing(one, ast.JoinedStr)]
    for holder in holders:
        wide -= _unpack(file, holder, wide)
    for holder in holders:
        if holder.lineno in wide and _open(file, holder):
            wide.remove(holder.lineno)
    statements: list[ast.Assign | ast.Return] = [*file.nodes(ast.Assign), *file.nodes(ast.Return)]
    for statement in statements:
        if statement.lineno in wide and _bracket_value(file, statement):
            wide.remove(statement.lineno)
    return len(wide) < count


def _too_wide(file: PythonFile, before: str) -> set[int]:
    """An author who writes long lines, here or as a habit, keeps them."""
    old, new = before.split("\n"), file.text.split("\n")
    lengths = sorted(len(line) for line in old if "#" not in line)
    habit = min(_WIDEST, [0, 0, 0, *lengths][-3])
    replaced = (len(line) for line in set(old).difference(new) if "#" not in line)
    width = max(file.style.width, habit, *replaced)
    known = set(old)
    fresh = ((at, line) for at, line in enumerate(new, 1) if line not in known)
    return {at for at, line in fresh if len(line) > width and "#" not in line}


def _items(holder: _Holder) -> Iterator[ast.expr | ast.keyword | ast.arg]:
    if isinstance(holder, ast.Call):
        yield from holder.args
        yield from holder.keywords
    else:
        parts = ast.iter_child_nodes(holder.args)
        yield from (one for one in parts if isinstance(one, ast.expr | ast.arg))


def _unpack(file: PythonFile, holder: _Holder, wide: set[int]) -> set[int]:
    """Give a line each to the arguments that fill a line inside open brackets."""
    done = set()
    for line in wide:
        items = [one for one in _items(holder) if one.lineno == one.end_lineno == line]
        starts = (file.text[file.line_start(line) : file.span(one)[0]] for one in items)
        if line == holder.lineno or all(text.strip(" \t*") for text in starts):
            continue
        ends = sorted(file.span(one)[1] for one in items)
        for comma in filter(None, (_COMMA.match(file.text, end) for end in ends)):
            file.splice(*comma.span(1), f"\n{file.indent(items[0])}")
            done.add(line)
        if line in done and file.style.closes_on_own_line and file.text[ends[-1]] == "\n":
            is_last = file.lines[line].lstrip().startswith(")")
            file.splice(ends[-1], ends[-1], "," * is_last)
    return done


def _open(file: PythonFile, holder: _Holder) -> bool:
    """Move what is in the brackets that end a line to a line of its own."""
    line, start = file.lines[holder.lineno - 1].rstrip(), file.line_start(holder.lineno)
    if isinstance(holder, ast.Call):
        after, closing = file.span(holder.func)[1], file.span(holder)[1] - 1
        ends_line = not line[closing - start :].strip(")],:") and holder.end_lineno == holder.lineno
    else:
        after, closing = file.span(holder)[0], start + len(line) - 2
        ends_line = line.endswith("):") and not holder.returns
        ends_line &= all(one.end_lineno == holder.lineno for one in _items(holder))
    if not ends_line or not any(_items(holder)):
        return False
    _hang(file, holder, file.text.index("(", after) + 1, closing)
    return True


def _bracket_value(file: PythonFile, statement: ast.Assign | ast.Return) -> bool:
    value, line = statement.value, file.lines[statement.lineno - 1].rstrip()
    if not value or value.end_lineno != statement.lineno or not line.endswith(file.code(value)):
        return False
    fits = len(file.indent(value) + file.style.indent + file.code(value)) < file.style.width
    if fits and line.lstrip() == file.code(statement):
        _hang(file, value, *file.span(value), "(", ")")
        return True
    return False


def _hang(
    file: PythonFile,
    node: ast.expr | ast.stmt,
    start: int,
    end: int,
    left: str = "",
    right: str = "",
) -> None:
    style, indent = file.style, file.indent(node)
    # Parameters must not line up with the body.
    depth = 2 if isinstance(node, ast.stmt) and not style.closes_on_own_line else 1
    last = f"\n{indent}" if style.closes_on_own_line else ""
    inside = file.text[start:end].strip()
    file.splice(start, end, f"{left}\n{indent}{style.indent * depth}{inside}{last}{right}")
