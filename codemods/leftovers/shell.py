"""Reading shell commands in a way of its own, so as not to miss what the codemods miss."""

import re
import shlex
from collections.abc import Iterator

_SEPARATORS = {"&&", "||", ";", "|", "&"}


def commands(text: str) -> Iterator[list[tuple[int, str]]]:
    """The words of each command, with their lines. A line with an open quote is passed over."""
    words: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        continued = re.sub(r"\\$", "", line)
        try:
            found = shlex.split(continued, comments=True)
        except ValueError:
            found = []
        for word in (*found, *([";"] if continued == line else [])):
            if word not in _SEPARATORS:
                words.append((number, word))
            elif words:
                yield words
                words = []
