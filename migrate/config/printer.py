"""Print an expression that is partly kept text and partly new, in the file's own style."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from migrate.config.source import Source


@dataclass
class Kept:
    """Text that is used as it stands, where it fits."""

    text: str
    #: Where a text of several lines began.
    column: int = 0
    indent: str = ""
    #: Takes a container apart, for when it has to be laid out anew.
    expand: Callable[[], Group] | None = None


@dataclass
class Entry:
    prefix: str
    value: Kept | Group
    above: list[str] = field(default_factory=list)
    comment: str = ""
    #: Whether it began a line; None for a new entry.
    starts_line: bool | None = None
    #: The `for` clause of a comprehension.
    suffix: str = ""


@dataclass
class Group:
    opening: str
    closing: str
    entries: list[Entry]
    opening_comment: str = ""
    last_lines: list[str] = field(default_factory=list)
    #: The author's choices; None where the file's habit decides.
    trailing_comma: bool | None = None
    closes_on_own_line: bool | None = None
    #: The author gave each entry a line.
    exploded: bool = False
    #: It lost entries, so what is left may share one line again.
    shrank: bool = False
    #: The author lined entries up under the first, which follows the bracket.
    aligned: bool = False
    #: Where the author's single line ended, which may be past the usual width.
    old_end: int = 0

    @property
    def has_comments(self) -> bool:
        return bool(self.opening_comment or self.last_lines) or any(
            entry.above or entry.comment for entry in self.entries
        )


class Printer:
    def __init__(self, source: Source) -> None:
        self.source = source

    def print(self, doc: Kept | Group, column: int, indent: str, tail: int = 0) -> str:
        """`column` is where the text begins, and `tail` how many characters will follow it."""
        if isinstance(doc, Kept):
            return self._kept(doc, column, indent, tail)
        flat = self._flat(doc)
        if flat is not None and column + len(flat) + tail <= max(self.source.width, doc.old_end):
            return flat
        return self._broken(doc, column, indent, tail)

    def _kept(self, doc: Kept, column: int, indent: str, tail: int) -> str:
        first, newline, _ = doc.text.partition("\n")
        # Indenting could change a string that spans lines.
        shifted = doc.text
        if not any(mark in doc.text for mark in ("'''", '"""', "\\\n")):
            shifted = re.sub(f"\n{doc.indent}(?!\n)", f"\n{indent}", doc.text)
        if newline:
            hangs = first.partition("#")[0].rstrip().endswith(("(", "[", "{"))
            deeper = hangs and len(indent) > len(doc.indent)
            if deeper and max(map(len, shifted.split("\n"))) + tail <= self.source.width:
                return shifted
            fits = indent == doc.indent and (hangs or column == doc.column)
        else:
            fits = column <= doc.column or column + len(first) + tail <= self.source.width
        if fits:
            return doc.text
        if doc.expand:
            return self.print(doc.expand(), column, indent, tail)
        return shifted

    def _flat(self, doc: Kept | Group) -> str | None:
        if isinstance(doc, Kept):
            return None if "\n" in doc.text else doc.text
        if doc.has_comments or (doc.exploded and doc.entries and not doc.shrank):
            return None
        inside = self._flat_entries(doc)
        return None if inside is None else f"{doc.opening}{inside}{doc.closing}"

    def _flat_entries(self, group: Group) -> str | None:
        parts = []
        for entry in group.entries:
            text = self._flat(entry.value)
            if text is None:
                return None
            parts.append(entry.prefix + text + (entry.suffix and f" {entry.suffix}"))
        return ", ".join(parts) + ("," if _is_single_tuple(group) else "")

    def _broken(self, group: Group, column: int, indent: str, tail: int) -> str:
        if not group.entries and not group.has_comments:
            return group.opening + group.closing
        own_line = group.closes_on_own_line
        if own_line is None:
            own_line = self.source.closes_on_own_line or group.opening in ("[", "{")
        own_line = own_line or bool(group.last_lines)
        comma = group.trailing_comma
        if comma is None:
            comma = self.source.closes_on_own_line
        aligned = group.aligned and not group.opening_comment and bool(group.entries)
        aligned = aligned and not group.entries[0].above and "\t" not in indent
        aligned = aligned and (group.opening != "[" or bool(self._flat(group.entries[0].value)))
        if group.entries and (last := group.entries[-1]).comment and not own_line:
            last.above, last.comment = [*last.above, last.comment.lstrip()], ""
        inner = " " * (column + len(group.opening)) if aligned else indent + self.source.indent
        last_tail = 1 if own_line else tail + len(group.closing)

        packed = None if group.exploded or group.has_comments else self._flat_entries(group)
        fits = packed is not None and len(inner + packed) + last_tail <= self.source.width
        if fits and not _holds_containers(group):
            rows = [f"{inner}{packed}"]
        else:
            comma = comma or _is_single_tuple(group)
            rows = self._rows(group, inner, last_tail, comma, closes_after=not own_line)
        rows += [inner + line if line else "" for line in group.last_lines]
        body = "\n".join(rows)
        head = group.opening + (
            body[len(inner) :] if aligned else f"{group.opening_comment}\n{body}"
        )
        if own_line or not group.entries:
            return f"{head}\n{indent}{group.closing}"
        return head + group.closing

    def _rows(
        self, group: Group, inner: str, last_tail: int, comma: bool, *, closes_after: bool
    ) -> list[str]:
        rows: list[str] = []
        fill = not group.exploded and not _holds_containers(group) and group.opening in "(["
        row_is_open = False
        for position, entry in enumerate(group.entries, 1):
            is_last = position == len(group.entries)
            ending = "," if comma or not is_last else ""
            tail = last_tail if is_last and closes_after else 1
            flat = self._flat(entry.value)
            shares_line = fill or entry.starts_line is False
            joined = f"{rows[-1]} {entry.prefix}{flat}" if row_is_open and flat else ""
            if shares_line and not entry.above and 0 < len(joined) <= self.source.width - tail:
                rows[-1] = joined + ending + entry.comment
            else:
                rows += [inner + line if line else "" for line in entry.above]
                text = self.print(entry.value, len(inner + entry.prefix), inner, tail)
                text += entry.suffix and f"\n{inner}{entry.suffix}"
                ending = "" if entry.suffix else ending
                rows.append(f"{inner}{entry.prefix}{text}{ending}{entry.comment}")
            row_is_open = not entry.comment and "\n" not in rows[-1]
        return rows


def _is_single_tuple(group: Group) -> bool:
    return group.opening == "(" and len(group.entries) == 1


def _holds_containers(group: Group) -> bool:
    return any(
        entry.value.opening in ("dict(", "{")
        if isinstance(entry.value, Group)
        else entry.value.text.startswith(("dict(", "{"))
        for entry in group.entries
    )
