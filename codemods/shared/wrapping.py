"""Breaking lines that an edit made too long."""

import ast

from migrate.api import PythonFile


def wrap_new_lines(file: PythonFile, before: str) -> None:
    """Put the arguments of a call on their own line, where a changed line is now too wide."""
    old_lines, done = set(before.splitlines()), set()
    for call in file.nodes(ast.Call):
        line = file.lines[call.lineno - 1].rstrip("\n")
        too_wide = len(line) > file.style.width and line not in old_lines and "#" not in line
        ends_line = not line.encode()[call.end_col_offset :].strip(b")],:")
        whole = call.lineno == call.end_lineno and ends_line
        whole = whole and not file.enclosing(call, ast.JoinedStr)
        arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        if too_wide and whole and arguments and call.lineno not in done:
            done.add(call.lineno)
            items = [file.code(one) for one in sorted(arguments, key=file.span)]
            head = file.text[file.span(call)[0] : file.text.index("(", file.span(call.func)[1])]
            file.replace(call, file.style.bracketed(head, items, file.indent(call), room=0))
