"""Finding the key, and its file and line, that is likely behind a difference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from codemods.mmdet.moved_keys import MOVED
from migrate.config.values import Section, origin_of
from migrate.verify.checks import Lead


@dataclass(frozen=True)
class _Entry:
    key: str
    typed: str
    """The key with each list item named by its type: `pipeline.Resize.scale`."""
    place: str | None


class Keys:
    def __init__(self, config: str, resolved: Section | None) -> None:
        self._config = config
        self._entries = list(_walk(resolved or {}, "", ""))

    def at(self, key: str, note: str = "") -> Lead:
        """The key if the config has it, and otherwise the nearest one around it."""
        around = [one for one in self._entries if f"{key}.".startswith(f"{one.key}.") and one.place]
        return Lead(f"{key}{note}", around[-1].place if around else self._config)

    def like(self, *patterns: str, within: str = "") -> Lead | None:
        """The first key that ends as a pattern does; earlier patterns are likelier causes."""
        entries = [one for one in self._entries if re.match(within, one.typed)]
        for pattern in patterns:
            for entry in entries:
                if re.search(rf"(?:^|\.)(?:{pattern})$", entry.typed):
                    return Lead(entry.typed, entry.place or self._config)
        return None


def either_place(key: str) -> str:
    """A pattern for a 2.x key, and for the one that it moved to."""
    return "|".join(map(re.escape, (key, MOVED.get(key, key))))


def _walk(value: Any, key: str, typed: str) -> Iterator[_Entry]:
    if isinstance(value, dict):
        items = [(name, name, item, origin_of(name)) for name, item in value.items()]
    elif isinstance(value, list | tuple):
        sections = [(index, item) for index, item in enumerate(value) if isinstance(item, dict)]
        items = [(i, item.get("type", i), item, origin_of(item)) for i, item in sections]
    else:
        return
    for name, label, item, origin in items:
        # A list or dict that is a variable is edited where the variable is set.
        origin = getattr(item, "literal", None) or origin or origin_of(item)
        place = f"{origin.source.path}:{origin.node.lineno}" if origin else None
        entry = _Entry(f"{key}.{name}".lstrip("."), f"{typed}.{label}".lstrip("."), place)
        yield entry
        yield from _walk(item, entry.key, entry.typed)
