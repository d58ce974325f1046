"""Failures that can be recognised in a log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Progress bars and dumped tensors make very long lines; a message starts near the beginning.
SEARCHED_WIDTH = 2000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Symptom:
    """An error message, why it appears, and what cures it."""

    pattern: str
    """A regular expression that is searched for in each line."""
    example: str
    """A line that it matches, as a real run prints it."""
    cause: str
    fix: str
    codemods: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sighting:
    symptom: Symptom
    line: int
    text: str


def recognise(lines: Iterable[str], symptoms: Sequence[Symptom]) -> list[Sighting]:
    """Where each symptom first appears. A line counts for the first symptom that matches it."""
    patterns = [(re.compile(symptom.pattern), symptom) for symptom in symptoms]
    found: dict[Symptom, Sighting] = {}
    for number, line in enumerate(lines, 1):
        text = _COLOUR.sub("", line[:SEARCHED_WIDTH]).strip()
        symptom = next((symptom for pattern, symptom in patterns if pattern.search(text)), None)
        if symptom is not None:
            found.setdefault(symptom, Sighting(symptom, number, text))
    return list(found.values())
