"""The differences between an old and a new resolved config, with moves shown as moves."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from migrate.config.trail import Address, Trail, parts
from migrate.config.values import same

Kind = Literal["added", "removed", "changed", "moved"]
_KINDS: dict[str, Kind] = {"dictionary_item_added": "added", "dictionary_item_removed": "removed"}
_ORDER = "(order of steps)"
_ABSENT = object()


class Difference(NamedTuple):
    kind: Kind
    old_key: Address | None
    new_key: Address | None
    old: str | None
    new: str | None
    codemod: str


def differences(old: dict[str, Any], new: dict[str, Any], trail: Trail) -> Iterator[Difference]:
    changed = {key for key in {**old, **new} if not same(old.get(key, ...), new.get(key, ...))}
    before, after = (
        _Side({key: value for key, value in one.items() if key in changed}) for one in (old, new)
    )
    moves = {
        now: first
        for now, first in trail.moves().items()
        if before.at(first) is not _ABSENT and after.at(now) is not _ABSENT
    }
    stayed = {now for now, mark in trail.marks.items() if mark.first == now and now not in moves}
    before.leave_out(set(moves.values()) - stayed)
    after.leave_out(set(moves))

    for new_root, old_root in [((), ()), *moves.items()]:
        was, now = before.at(old_root), after.at(new_root)
        if new_root:
            whole = before.parts(old_root) is None or after.parts(new_root) is None
            texts = (repr(was), repr(now)) if whole else (None, None)
            if old_root != new_root or texts[0] != texts[1]:
                kind: Kind = "moved" if old_root != new_root else "changed"
                codemod = trail.mark(new_root).codemod
                yield Difference(kind, old_root, new_root, texts[0], texts[1], codemod)
            if whole:
                continue
        trees = _trees(before, old_root, after, new_root)
        for kind, tail, old_text, new_text in _compare(json.dumps(trees)):
            old_key = None if kind == "added" else (*old_root, *tail)
            new_key = None if kind == "removed" else (*new_root, *tail)
            codemod = _responsible(trail, old_key, new_key)
            yield Difference(kind, old_key, new_key, old_text, new_text, codemod)


class _Side:
    """The old or the new config, taken apart only as far as it is looked into."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self._parts: dict[Address, dict[str, Any] | None] = {}
        self._moved: set[Address] = set()
        self._around_moved: set[Address] = set()

    def at(self, address: Address) -> Any:
        if not address:
            return self._config
        return (self.parts(address[:-1]) or {}).get(address[-1], _ABSENT)

    def parts(self, address: Address) -> dict[str, Any] | None:
        if address not in self._parts:
            inside = parts(self.at(address))
            self._parts[address] = None if inside is None else {at: v for at, _, v in inside}
        return self._parts[address]

    def leave_out(self, moved: set[Address]) -> None:
        self._moved = moved
        self._around_moved = {one[:end] for one in moved for end in range(len(one))}

    def is_whole(self, address: Address) -> bool:
        return address not in self._around_moved

    def kept(self, address: Address) -> list[str] | None:
        """The labels of the parts that did not move; None for what is compared as a whole."""
        inside = self.parts(address)
        if inside is None or (address and not inside):
            return None
        if self.is_whole(address):
            return list(inside)
        return [label for label in inside if (*address, label) not in self._moved]

    def tree(self, address: Address) -> Any:
        """Nested dicts of reprs: steps are keyed by label, and what moved is left out."""
        if (labels := self.kept(address)) is None:
            return repr(self.at(address))
        return {label: self.tree((*address, label)) for label in labels}


def _trees(before: _Side, old: Address, after: _Side, new: Address) -> tuple[Any, Any]:
    """Both trees without their equal parts, so that configs which change alike share a result."""
    if before.is_whole(old) and after.is_whole(new) and same(before.at(old), after.at(new)):
        return "", ""
    olds, news = before.kept(old), after.kept(new)
    if olds is None or news is None:
        return before.tree(old), after.tree(new)
    pairs = {at: _trees(before, (*old, at), after, (*new, at)) for at in olds if at in news}
    equal = {at for at, pair in pairs.items() if pair == ("", "") and not at.startswith("[")}
    was = {a: pairs[a][0] if a in pairs else before.tree((*old, a)) for a in olds if a not in equal}
    now = {a: pairs[a][1] if a in pairs else after.tree((*new, a)) for a in news if a not in equal}
    return was, now


class _Steps:
    """A DeepDiff operator: it reports steps that changed places, and passes over equal parts."""

    def match(self, level: Any) -> bool:
        return isinstance(level.t1, dict) and isinstance(level.t2, dict)

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        was, now = _orders(level.t1, level.t2)
        if was != now and was.startswith("["):
            diff_instance.custom_report_result(_ORDER, level)
        return repr(level.t1) == repr(level.t2)


def _orders(old: dict[str, Any], new: dict[str, Any]) -> tuple[str, str]:
    return " ".join(filter(new.__contains__, old)), " ".join(filter(old.__contains__, new))


@lru_cache(maxsize=8192)
def _compare(trees: str) -> list[tuple[Kind, Address, str | None, str | None]]:
    """The two trees come as JSON, so that what many configs inherit is compared once."""
    from deepdiff import DeepDiff

    options: dict[str, Any] = dict(threshold_to_diff_deeper=0, ignore_private_variables=False)
    old, new = json.loads(trees)
    report = DeepDiff(old, new, view="tree", custom_operators=[_Steps()], **options)
    found = []
    for name, levels in report.items():
        for level in levels:
            address, texts = tuple(level.path(output_format="list")), (level.t1, level.t2)
            if name == _ORDER:
                address, texts = (*address, _ORDER), _orders(*texts)
            was, now = map(_show, texts)
            if was or now:
                found.append((_KINDS.get(name, "changed"), address, was, now))
    return sorted(found, key=lambda row: row[1])


def _show(tree: Any) -> str | None:
    """None for what is absent, and for a container all of whose parts have moved."""
    if not isinstance(tree, dict):
        return tree if isinstance(tree, str) else None
    shown = {key: text for key, item in tree.items() if (text := _show(item))}
    if shown and next(iter(shown)).startswith("["):
        return f"[{', '.join(shown.values())}]"
    return (
        "{" + ", ".join(f"{key!r}: {text}" for key, text in shown.items()) + "}" if shown else None
    )


def _responsible(trail: Trail, old_key: Address | None, new_key: Address | None) -> str:
    """The codemod that touched this address, or else the nearest one above or below it."""
    if new_key and (codemod := trail.mark(new_key).codemod):
        return codemod
    if new_key is None and old_key in trail.removed:
        return trail.removed[old_key]
    marks = {address: mark.codemod for address, mark in trail.marks.items() if mark.codemod}
    for address, known in ((new_key, marks), (old_key, trail.removed)):
        if not address:
            continue
        stem = address[:-1] if address[-1] == _ORDER else address
        below = (codemod for one, codemod in known.items() if one[: len(stem)] == stem)
        above = (known.get(address[:end]) for end in range(len(address), 0, -1))
        if found := next(below, None) or next(filter(None, above), None):
            return found
    return ""
