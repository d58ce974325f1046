"""Reading C++ and CUDA with tree-sitter. Positions count in bytes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

UNITS = (".cpp", ".cc", ".cxx", ".c", ".cu")
HEADERS = (".h", ".hpp", ".cuh")
_LANGUAGE = Language(tree_sitter_cuda.language())
_WHOLE = ("string_literal", "raw_string_literal", "char_literal")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_AROUND_A_MACRO = b"void f() {"
_INCLUDE_OR_PASSED_OVER = re.compile(
    r"""#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]|//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*\""""
)

Edit = tuple[int, int, str]


class Token(NamedTuple):
    text: str
    start: int
    end: int


@lru_cache(maxsize=512)
def included_by(text: str) -> tuple[str, ...]:
    """As the preprocessor reads them, which needs no syntax tree."""
    return tuple(filter(None, _INCLUDE_OR_PASSED_OVER.findall(text)))


class CppFile:
    def __init__(self, text: str) -> None:
        self.data = text.encode(errors="replace")
        self.root = Parser(_LANGUAGE).parse(self.data).root_node

    def nodes(self, *kinds: str, within: Node | None = None) -> Iterator[Node]:
        found = _named_nodes(within) if within else self._named
        return (node for node in found if node.type in kinds)

    @cached_property
    def _named(self) -> list[Node]:
        return list(_named_nodes(self.root))

    def code(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def line(self, position: int) -> int:
        return self.data.count(b"\n", 0, position) + 1

    @cached_property
    def tokens(self) -> list[Token]:
        """Without comments, and with the bodies of macros, which the grammar leaves as text."""
        return list(self._tokens(self.root, 0))

    @cached_property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens]

    @cached_property
    def includes(self) -> dict[Token, str]:
        paths = (one.child_by_field_name("path") for one in self.nodes("preproc_include"))
        spans = [(one.start_byte, one.end_byte) for one in paths if one]
        return {Token(self.code(*span), *span): self.code(*span)[1:-1] for span in spans}

    def find(self, pattern: str) -> Iterator[int]:
        """Where these tokens follow each other. They are given with spaces between."""
        wanted = pattern.split()
        for index in self._places.get(wanted[0], ()):
            if self.words[index : index + len(wanted)] == wanted:
                yield index

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for index, word in enumerate(self.words):
            places[word].append(index)
        return places

    def arguments(self, opening: int) -> list[range]:
        """The tokens of each argument of the bracket at `opening`; none if it is never closed."""
        found, first, depth = [], opening + 1, 0
        for index in range(opening, len(self.words)):
            word = self.words[index]
            depth += (word in _OPENING) - (word in _CLOSING)
            if not depth or (depth == 1 and word == ","):
                found.append(range(first, index))
                first = index + 1
            if not depth:
                return [one for one in found if one]
        return []

    def span(self, tokens: range) -> tuple[int, int]:
        return self.tokens[tokens[0]].start, self.tokens[tokens[-1]].end

    def edited(self, edits: Iterable[Edit]) -> str:
        """Of two edits that overlap, the one that starts first is made."""
        pieces, position = [], 0
        for start, end, text in sorted(set(edits)):
            if start >= position:
                pieces += [self.code(position, start), text]
                position = end
        return "".join([*pieces, self.code(position, len(self.data))])

    def _tokens(self, root: Node, shift: int) -> Iterator[Token]:
        pending = [root]
        while pending:
            node = pending.pop()
            start, end = node.start_byte + shift, node.end_byte + shift
            if node.type == "preproc_arg" and root == self.root:
                body = re.sub(rb"\\\n|#", lambda found: b" " * len(found[0]), self.data[start:end])
                inner = Parser(_LANGUAGE).parse(_AROUND_A_MACRO + body + b"\n;}").root_node
                tokens = self._tokens(inner, start - len(_AROUND_A_MACRO))
                yield from (one for one in tokens if start <= one.start < end)
            elif node.children and node.type not in _WHOLE:
                pending += reversed(node.children)
            elif node.type != "comment" and (text := self.code(start, end).strip()):
                yield Token(text, start, end)


def _named_nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)
