"""Wrapping the lines that a rewrite has made too long, in the file's own style."""

import ast
import io
import tokenize
from collections.abc import Container

from codemods.to_3.native.signatures import Parameter
from migrate.api import PythonFile

_Simple = ast.Assign | ast.AugAssign | ast.Return | ast.Expr
_SIMPLE: tuple[type[_Simple], ...] = (ast.Assign, ast.AugAssign, ast.Return, ast.Expr)


def replace_signature(
    file: PythonFile, method: ast.FunctionDef, name: str, parameters: list[Parameter]
) -> None:
    start = file.span(method)[0]
    lines = io.StringIO(file.text[start:]).readline
    depth, end = 0, start
    for token in tokenize.generate_tokens(lines):
        depth += {"(": 1, ")": -1}.get(token.string, 0) if token.type == tokenize.OP else 0
        if token.string == ")" and not depth:
            row, column = token.end
            end = start + column if row == 1 else file.line_start(method.lineno + row - 1) + column
            break
    written = {one.arg: one for one in file.nodes(ast.arg, method.args)}
    defaults = {ast.unparse(one): file.code(one) for one in method.args.defaults}
    items = ["self"] if "self" in written else []
    for one in parameters:
        text = file.style.adapt(str(one))
        if one.default in defaults and "\n" in defaults[one.default]:
            text = f"{one.name}={defaults[one.default]}"
        items.append(text)
    indent, head = file.indent(method), f"def {name}"
    code = file.style.bracketed(head, items, indent, file.style.width - len(indent) - 1)
    if "\n" in code and not file.style.closes_on_own_line:
        margin = " " * (len(indent.expandtabs(4)) + len(head) + 1)
        code = f"{head}(" + f",\n{margin}".join(items) + ")"
    if method.returns and name != method.name:  # it described the old result
        end = file.span(method.returns)[1]
    file.splice(start, end, code)


def wrap_long_lines(file: PythonFile, untouched: Container[str]) -> None:
    """`untouched` are the lines that the author wrote, which stay however long they are."""

    def is_due(node: ast.stmt | ast.expr) -> bool:
        lines = file.lines[node.lineno - 1 : node.end_lineno]
        is_long = any(
            len(one.rstrip()) > file.style.width and one not in untouched for one in lines
        )
        return is_long and all(one.type != tokenize.COMMENT for one in _tokens(file.code(node)))

    for statement in (one for kind in _SIMPLE for one in file.nodes(kind)):
        if statement.value and is_due(statement):
            file.replace(statement, _statement(file, statement, statement.value))
    for loop in file.nodes(ast.For):
        if is_due(loop.iter):
            file.replace(
                loop.iter, _expression(file, loop.iter, file.indent(loop) + file.style.indent, 0)
            )


def _tokens(code: str) -> list[tokenize.TokenInfo]:
    return list(tokenize.generate_tokens(io.StringIO(f"({code}\n)").readline))


def _flat(file: PythonFile, node: ast.AST) -> str:
    return file.style.adapt(ast.unparse(node))


def _statement(file: PythonFile, statement: ast.stmt, value: ast.expr) -> str:
    if isinstance(value, ast.Constant):
        return file.code(statement)
    indent, whole, last = file.indent(statement), _flat(file, statement), _flat(file, value)
    if not whole.endswith(last):
        return file.code(statement)
    opening = whole.removesuffix(last)
    match statement:
        case ast.Assign([ast.Tuple(names)]):
            items = [_flat(file, one) for one in names]
            opening = f"{', '.join(items)} = "
            if len(indent + opening + last.partition("(")[0]) >= file.style.width:
                opening = (
                    f"({_filled(file, items, indent + ' ', 4 + len(last.partition('(')[0]))}) = "
                )
    used = len(opening.rpartition("\n")[2]) + (0 if "\n" in opening else len(indent))
    return opening + _expression(file, value, indent, file.style.width - used, is_bare=True)


def _filled(file: PythonFile, items: list[str], margin: str, after: int) -> str:
    lines = [""]
    for index, item in enumerate(items, 1):
        ending = after + 1 if index == len(items) else 1
        if lines[-1] and len(margin + lines[-1] + item) + ending > file.style.width:
            lines.append("")
        lines[-1] += f"{item}, "
    return f"\n{margin}".join(line.rstrip() for line in lines).removesuffix(",")


def _expression(
    file: PythonFile, node: ast.expr, indent: str, room: int, is_bare: bool = False
) -> str:
    flat, inner = _flat(file, node), indent + file.style.indent
    space = file.style.width - len(inner) - 1
    if len(flat) <= room:
        return flat
    match node:
        case ast.Call(func, arguments, keywords) if arguments or keywords:
            items = [_expression(file, one, inner, space) for one in arguments]
            for one in keywords:
                prefix = f"{one.arg}=" if one.arg else "**"
                items.append(prefix + _expression(file, one.value, inner, space - len(prefix)))
            return file.style.bracketed(_flat(file, func), items, indent, 0)
        case ast.ListComp(item, loops):
            lines = [
                _expression(file, item, inner, space + 1),
                *(_flat(file, one).strip() for one in loops),
            ]
            joint = " " if len(" ".join(lines)) <= space and "\n" not in lines[0] else f"\n{inner}"
            return f"[\n{inner}{joint.join(lines)}\n{indent}]"
        case ast.BoolOp(ast.And(), [ast.Name(first), ast.ListComp() as second]):
            return f"{first} and {_expression(file, second, indent, 0)}"
        case ast.BinOp(right=ast.Call() as call) if flat.endswith(last := _flat(file, call)):
            return flat.removesuffix(last) + _expression(file, call, indent, 0)
        case ast.IfExp(test, body, other) if is_bare:
            first = f"{_flat(file, body)} if {_flat(file, test)}"
            return f"(\n{inner}{first}\n{inner}else {_expression(file, other, inner, space - 5)})"
    return f"(\n{inner}{flat})" if is_bare and not isinstance(node, ast.Tuple) else flat
