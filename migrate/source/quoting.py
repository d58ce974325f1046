"""Fitting an edit into an f-string. Before Python 3.12 it cannot hold its own quotes."""

import ast
import re

from migrate.source.module import PythonModule
from migrate.source.style import STRING_OR_COMMENT


def fitted(module: PythonModule, start: int, end: int, code: str) -> list[tuple[int, int, str]]:
    """The replacements that put `code` at this span: itself, and new outer quotes if need be."""
    around = _strings_around(module, start, end) if re.search("['\"\n]", code) else []
    if not around:
        return [(start, end, code)]
    code = re.sub(r"(?<=[(\[{])\n\s*|\n\s*(?=[)\]}])", "", code)
    code = re.sub(r"\n\s*", " ", code)
    taken = [quote for _, _, quote in around]
    free, widened = [quote for quote in "'\"" if quote not in taken], []
    if not free:
        first, last, quote = around[0]
        free, widened = [quote], [(first, first, quote * 2), (last, last, quote * 2)]

    def requoted(match: re.Match[str]) -> str:
        token = match[0]
        return token if token[0] in (*free, "#") else f"{free[0]}{token[1:-1]}{free[0]}"

    return [(start, end, STRING_OR_COMMENT.sub(requoted, code)), *widened]


def _strings_around(module: PythonModule, start: int, end: int) -> list[tuple[int, int, str]]:
    """The span and quote of each f-string that holds this span in a field, outermost first."""
    found = []
    for node in module.nodes(ast.JoinedStr):
        first, last = module.span(node)
        is_format = getattr(module.parent(node), "format_spec", None) is node
        if first < start and end < last and not is_format:
            # One node may stand for several neighbouring literals.
            for token in STRING_OR_COMMENT.finditer(module.text, first, last):
                if token.start() < start and end < token.end():
                    is_triple = token[0][:3] in ("'''", '"""')
                    found.append((*token.span(), token[0][: 3 if is_triple else 1]))
    return found
