"""Which codemod removed or wrote each line of a file."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

Names = tuple[str, ...]
Narrow = Callable[[range, range, set[str]], set[str]]
"""The codemods that account for some old and new lines, given those that edited together."""


class Version(NamedTuple):
    codemods: Names
    lines: list[str]


class Blame:
    def __init__(self, versions: Sequence[Version], narrow: Narrow | None = None) -> None:
        """`versions` starts with the file as it was."""
        self._versions, self._narrow = versions, narrow

    def authors(self, old: range, new: range) -> tuple[list[str], bool]:
        """The codemods behind a change, and False if it is only known to be among them."""
        removed, written = self._by_line
        steps = {*(removed.get(index, ()) for index in old), *(written[index] for index in new)}
        steps = steps - {()} or {one.codemods for one in self._versions[1:]}
        found = {names[0] for names in steps if len(names) == 1}
        together = {name for names in steps if len(names) > 1 for name in names}
        narrowed = self._narrow(old, new, together) if self._narrow else set()
        is_known = not together or bool(self._narrow and found | narrowed)
        names = found | (narrowed if is_known else together)
        ordered = dict.fromkeys(name for one in self._versions for name in one.codemods)
        return [name for name in (*ordered, *sorted(names - {*ordered})) if name in names], is_known

    @cached_property
    def _by_line(self) -> tuple[dict[int, Names], list[Names]]:
        """Who removed each old line, by index; and who wrote each new one."""
        first, *later = self._versions
        lines = first.lines
        removed: dict[int, Names] = {}
        # For each line as it now stands: its index in the old file, or who wrote it.
        origins: list[int | Names] = list(range(len(lines)))
        for version in later:
            following: list[int | Names] = []
            for tag, start, end, *span in SequenceMatcher(None, lines, version.lines).get_opcodes():
                if tag == "equal":
                    following += origins[start:end]
                    continue
                removed |= {
                    one: version.codemods for one in origins[start:end] if isinstance(one, int)
                }
                following += [version.codemods] * len(range(*span))
            lines, origins = version.lines, following
        return removed, [() if isinstance(one, int) else one for one in origins]
