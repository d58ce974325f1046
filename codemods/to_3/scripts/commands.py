"""Finding the words of shell commands, and editing them in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_EXPANSION = r"\$\((?:[^()\n]|\([^()\n]*\))*\)|\$\{[^}\n]*\}"
_WORD = rf"""(?:{_EXPANSION}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\\.|[^\s;&|<>`\\])+"""
_TOKEN = re.compile(rf"(?P<skip>\\\n|(?<!\S)#.*)|(?P<end>\d?[<>]|[\n;&|`])|(?P<word>{_WORD})")


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def bare(self) -> str:
        return self.text.replace('"', "").replace("'", "")


@dataclass(frozen=True)
class Flag:
    """`--name`, `--name=value` or `--name value ...`."""

    name: str
    values: tuple[str, ...]
    words: tuple[Word, ...]


@dataclass
class Command:
    words: list[Word]
    edits: list[tuple[int, int, str]] = field(default_factory=list)

    def flags(self, after: int) -> Iterator[Flag]:
        words = self.words[after + 1 :]
        starts = [index for index, word in enumerate(words) if word.text.startswith("--")]
        for start, end in zip(starts, [*starts[1:], len(words)], strict=False):
            name, _, value = words[start].text.partition("=")
            values = [value] * bool(value) + [word.text for word in words[start + 1 : end]]
            yield Flag(name, tuple(values), tuple(words[start:end]))

    def replace(self, first: Word, last: Word, text: str) -> None:
        """An empty text also takes the space, or the line continuation, before the words."""
        start = first.start if text else self.words[self.words.index(first) - 1].end
        self.edits.append((start, last.end, text))

    def append(self, after: Word, text: str) -> None:
        self.edits.append((after.end, after.end, f" {text}"))


def commands(text: str) -> Iterator[Command]:
    words: list[Word] = []
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["word"]:
            words.append(Word(token[0], *token.span()))
        elif token["end"] and words:
            yield Command(words)
            words = []


def edited(text: str, found: list[Command]) -> str:
    """A removed flag that opened a line leaves the break to the flag that follows it."""
    edits = sorted((edit for command in found for edit in command.edits), key=lambda e: e[:2])
    pieces, position, pending = [], 0, ""
    for start, end, new in edits:
        pieces.append(_resumed(pending, text[position:start]))
        pending = "" if text[position:start] else pending
        gap = re.match(r"\s*\\\n\s*", text[start:end])
        pending = gap[0] if gap and not new else pending
        pieces.append(new)
        position = end
    return "".join([*pieces, _resumed(pending, text[position:])])


def _resumed(line_break: str, rest: str) -> str:
    return line_break + rest.lstrip(" ") if line_break and re.match(r" +--", rest) else rest
