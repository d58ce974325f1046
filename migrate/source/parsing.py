"""Python's parser, asked once for each text that is still held."""

import ast
import re
import warnings
from weakref import WeakValueDictionary

from migrate.errors import UnreadableFile

_TREES: WeakValueDictionary[tuple[str, str], ast.Module] = WeakValueDictionary()
_PIECES: WeakValueDictionary[tuple[int, str], ast.Module] = WeakValueDictionary()
_ASSIGNMENT = re.compile(r"\n(?=\w+ = )")


def shared_tree(path: str, text: str) -> ast.Module:
    """A config is read both as Python and as settings; one tree serves all who hold it."""
    if (tree := _TREES.get((path, text))) is None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as "\d" in a Windows path
            tree = _TREES[path, text] = _of_shared_pieces(text) or ast.parse(text)
    return tree


def _of_shared_pieces(text: str) -> ast.Module | None:
    """Configs are copied from each other: the same setting on the same line is parsed once."""
    if "import " in text or "def " in text or "class " in text:
        return None
    pieces, line = [], 0
    for code in _ASSIGNMENT.split(text):
        if (piece := _PIECES.get((line, code))) is None:
            try:
                piece = _PIECES[line, code] = ast.parse("\n" * line + code)
            except SyntaxError:  # the cut may have been inside brackets or a string
                return None
        pieces.append(piece)
        line += code.count("\n") + 1
    tree = ast.Module([statement for piece in pieces for statement in piece.body], [])
    tree.pieces = pieces  # type: ignore[attr-defined]  # keeps them in the table
    return tree


def parse(text: str, path: str = "") -> ast.Module:
    try:
        return shared_tree(path, text)
    except SyntaxError as error:
        raise UnreadableFile(f"it is not valid Python 3 ({error.msg})", error.lineno or 1) from None
    except (RecursionError, MemoryError, ValueError):
        raise UnreadableFile("it is nested too deeply for Python's parser") from None
