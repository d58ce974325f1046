"""Between a file's bytes and the LF text that codemods see."""

import codecs
import io
import re
import tokenize
from collections import Counter
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from functools import lru_cache

from migrate.errors import UnreadableFile

_ENDING = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    """Lines with their endings. `str.splitlines` also splits at form feeds; Python does not."""
    return io.StringIO(text, newline="").readlines()


@dataclass(frozen=True)
class StoredText:
    data: bytes
    encoding: str
    text: str

    @classmethod
    def decode(cls, path: str, data: bytes) -> "StoredText":
        if b"\0" in data:
            raise UnreadableFile("it has NUL bytes, as UTF-16 text does; save it as UTF-8")
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        try:
            if path.endswith(".py"):
                encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            return cls(
                data, encoding, data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
            )
        except (SyntaxError, LookupError, UnicodeError) as error:
            raise UnreadableFile(f"it is not valid {encoding} text ({error})") from None

    def encode(self, text: str) -> bytes:
        """`text` in this file's encoding. Kept lines keep their ending; new ones take the usual."""
        if b"\r" in self.data:
            stored = self.data.decode(self.encoding)
            usual, *others = (
                ending for ending, _ in Counter(_ENDING.findall(stored)).most_common()
            )
            lines = [line.replace("\n", usual) for line in split_lines(text)]
            old_lines = split_lines(stored)
            for old, new, size in _matching_blocks(self.text, text) if others else ():
                lines[new : new + size] = old_lines[old : old + size]
            text = "".join(lines)
        return text.encode(self.encoding)


def line_after_edit(old: str, new: str, line: int) -> int:
    """Where line `line` of `old` stands in `new`; a rewritten line maps to its replacement."""
    if old == new:
        return line
    old_end = new_end = 0
    for old_start, new_start, size in _matching_blocks(old, new):
        if line <= old_start:
            return max(min(new_end + line - old_end, new_start), 1)
        if line <= old_start + size:
            return line - old_start + new_start
        old_end, new_end = old_start + size, new_start + size
    return max(new_end, 1)


@lru_cache(maxsize=16)
def _matching_blocks(old: str, new: str) -> list[Match]:
    return SequenceMatcher(None, split_lines(old), split_lines(new)).get_matching_blocks()
