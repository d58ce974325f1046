"""A file as runs of kept and of changed lines, with changed words and moved lines marked."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from migrate.report.page.blame import Blame

MOST_WORDS = 1500
"""Comparing words takes quadratic time, and so large a block is read as new anyway."""
LEAST_KEPT = 0.4
"""With a smaller share of both sides in common, marks are only noise."""
LEAST_MOVED_LETTERS = 20
_WORD = re.compile(r"\w+|\n|[^\S\n]+|.")
Marked = list[str]
"""A line in pieces, of which every second one is changed."""


def blocks(old: list[str], new: list[str], blame: Blame) -> list[dict[str, Any]]:
    spans = [
        (tag, range(a, b), range(c, d))
        for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
    ]
    went = _moves(old, new, [(was, now) for tag, was, now in spans if tag != "equal"])
    came = {to: source for source, to in went.items()}
    result: list[dict[str, Any]] = []
    for tag, was, now in spans:
        if tag == "equal":
            result.append({"same": old[was.start : was.stop]})
            continue
        sides = _marked(tuple(old[was.start : was.stop]), tuple(new[now.start : now.stop]))
        codemods, is_known = blame.authors(was, now)
        block = {"old": sides[0], "new": sides[1], "codemods": codemods, "known": is_known}
        block["went"] = {index + 1: went[index] + 1 for index in was if index in went}
        block["came"] = {index + 1: came[index] + 1 for index in now if index in came}
        result.append(block)
    return result


@lru_cache(maxsize=1024)  # many configs have the same change
def _marked(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[list[Marked], list[Marked]]:
    """Across lines, so that wrapping a statement anew marks nothing."""
    plain = [[line] for line in old], [[line] for line in new]
    if not old or not new:
        return plain
    was, now = (_WORD.findall("\n".join(lines)) for lines in (old, new))
    if len(was) + len(now) > MOST_WORDS:
        return plain
    a, b = ([word for word in words if not word.isspace()] for words in (was, now))
    matches = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    if sum(one.size for one in matches) < LEAST_KEPT * max(min(len(a), len(b)), 1):
        return plain
    return (
        _pieces(was, {one.a + step for one in matches for step in range(one.size)}),
        _pieces(now, {one.b + step for one in matches for step in range(one.size)}),
    )


def _pieces(words: list[str], kept: set[int]) -> list[Marked]:
    """`kept` counts the words that are not white space."""
    lines, count = [[""]], 0
    for word in words:
        line = lines[-1]
        in_mark = len(line) % 2 == 0
        if word == "\n":
            lines.append([""])
            continue
        is_changed = count not in kept and (in_mark or not word.isspace())
        count += not word.isspace()
        if is_changed != in_mark:
            line.append("")
        line[-1] += word
    return lines


def _moves(old: list[str], new: list[str], changes: list[tuple[range, range]]) -> dict[int, int]:
    """For removed lines that were added again, the new index by the old."""
    removed = {i: _bare(old[i]) for was, _ in changes for i in was}
    added = {i: _bare(new[i]) for _, now in changes for i in now}
    places = defaultdict(list)
    for index, text in added.items():
        places[text].append(index)
    moves: dict[int, int] = {}
    for was, now in changes:
        for start in (index for index in was if index not in moves and removed[index]):
            # A line that stands in many places is boilerplate.
            targets = places[removed[start]] if len(places[removed[start]]) < 10 else []
            runs = [_run(removed, added, start, to) for to in targets]
            run = max(runs, key=len, default={})
            letters = sum(character.isalnum() for index in run for character in removed[index])
            # Several lines that stay in their place have moved into another bracket or block.
            if letters >= LEAST_MOVED_LETTERS and (run[start] not in now or len(run) > 2):
                moves |= run
                added = {index: text for index, text in added.items() if index not in run.values()}
    return moves


def _run(removed: dict[int, str], added: dict[int, str], source: int, to: int) -> dict[int, int]:
    length = 0
    while source + length in removed and removed[source + length] == added.get(to + length):
        length += 1
    return {source + step: to + step for step in range(length)}


def _bare(line: str) -> str:
    """Without what changes when a value moves into another bracket."""
    return "".join(line.split()).rstrip(",)]}")
