"""The differences between an old and a new resolved config, with moves shown as moves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from migrate.config.trail import Address, Trail, parts
from migrate.config.values import CONTAINERS

Kind = Literal["added", "removed", "changed", "moved"]
_KINDS: dict[str, Kind] = {"dictionary_item_added": "added", "dictionary_item_removed": "removed"}
_ORDER = "(order of steps)"


class Difference(NamedTuple):
    kind: Kind
    old_key: Address | None
    new_key: Address | None
    old: str | None
    new: str | None
    codemod: str


def _index(config: dict[str, Any]) -> dict[Address, Any]:
    found: dict[Address, Any] = {(): config}
    stack: list[Address] = [()]
    while stack:
        address = stack.pop()
        for label, _, item in parts(found[address]) or ():
            found[(*address, label)] = item
            if isinstance(item, CONTAINERS):
                stack.append((*address, label))
    return found


def differences(old: dict[str, Any], new: dict[str, Any], trail: Trail) -> Iterator[Difference]:
    changed = {key for key in old.keys() | new.keys() if _differs(key, old, new)}
    before = _index({key: value for key, value in old.items() if key in changed})
    after = _index({key: value for key, value in new.items() if key in changed})
    # A move is a value whose first address is not simply its parent's plus its own label.
    moves: dict[Address, Address] = {}
    for address, mark in trail.marks.items():
        parent = trail.mark(address[:-1]).first if len(address) > 1 else ()
        follows_parent = parent is not None and mark.first == (*parent, address[-1])
        if mark.first in before and address in after and not follows_parent:
            moves[address] = mark.first or ()
    left, entered = set(moves.values()), set(moves)
    left -= {first for now, mark in trail.marks.items() if (first := mark.first) == now}

    for new_root, old_root in [((), ()), *moves.items()]:
        was, now = before[old_root], after[new_root]
        if new_root:
            whole = parts(was) is None or parts(now) is None
            texts = (repr(was), repr(now)) if whole else (None, None)
            if old_root != new_root or texts[0] != texts[1]:
                kind: Kind = "moved" if old_root != new_root else "changed"
                codemod = trail.mark(new_root).codemod
                yield Difference(kind, old_root, new_root, texts[0], texts[1], codemod)
            if whole:
                continue
        for kind, tail, old_text, new_text in _compare(
            _tree(was, old_root, left), _tree(now, new_root, entered)
        ):
            old_key = None if kind == "added" else (*old_root, *tail)
            new_key = None if kind == "removed" else (*new_root, *tail)
            codemod = _responsible(trail, old_key, new_key)
            yield Difference(kind, old_key, new_key, old_text, new_text, codemod)


def _differs(key: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
    return key not in old or key not in new or repr(old[key]) != repr(new[key])


def _tree(value: Any, address: Address, without: set[Address]) -> Any:
    """Nested dicts of reprs: steps are keyed by label, and what moved is left out."""
    inside = parts(value)
    if not inside:
        return {} if isinstance(value, dict) else repr(value)
    tree = {}
    for label, _, item in inside:
        if (*address, label) not in without:
            branch = _tree(item, (*address, label), without)
            if branch or not parts(item):
                tree[label] = branch
            else:
                tree[label] = _Emptied()
    return tree


class _Emptied(dict[str, Any]):
    """A container all of whose parts moved: its own coming or going is no news."""


def _compare(old: Any, new: Any) -> Iterator[tuple[Kind, Address, str | None, str | None]]:
    yield from _reordered(old, new, ())
    for key in {**old, **new}:
        sides = _prune({k: old[k] for k in old if k == key}, {k: new[k] for k in new if k == key})
        if any(sides):
            yield from _deep_diff(*(_Frozen(side) for side in sides))


def _prune(old: dict[str, Any], new: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Drop what is equal, which leaves DeepDiff little to do and much that it has seen before."""
    left, right = {}, {}
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if was == now:
            continue
        if isinstance(was, dict) and isinstance(now, dict):
            left[key], right[key] = _prune(was, now)
            continue
        for side, value in ((left, was), (right, now)):
            if value is not None and not isinstance(value, _Emptied):
                side[key] = value
    return left, right


def _reordered(old: Any, new: Any, address: Address) -> Iterator[tuple[Kind, Address, str, str]]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return
    was, now = ([key for key in one if key in old and key in new] for one in (old, new))
    if was != now and was[0].startswith("["):
        yield "changed", (*address, _ORDER), " ".join(was), " ".join(now)
    for key in was:
        yield from _reordered(old[key], new[key], (*address, key))


class _Frozen(str):
    """A tree as a cache key."""

    tree: dict[str, Any]

    def __new__(cls, tree: dict[str, Any]) -> _Frozen:
        frozen = super().__new__(cls, repr(tree))
        frozen.tree = tree
        return frozen


@lru_cache(maxsize=8192)
def _deep_diff(old: _Frozen, new: _Frozen) -> list[tuple[Kind, Address, str | None, str | None]]:
    from deepdiff import DeepDiff

    report = DeepDiff(
        old.tree, new.tree, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False
    )
    found = []
    for name, levels in report.items():
        kind = _KINDS.get(name, "changed")
        for level in levels:
            was = None if kind == "added" else _show(level.t1)
            now = None if kind == "removed" else _show(level.t2)
            found.append((kind, tuple(level.path(output_format="list")), was, now))
    return sorted(found, key=lambda row: row[1])


def _show(tree: Any) -> str:
    if isinstance(tree, str):
        return tree
    shown = {key: _show(item) for key, item in tree.items() if not isinstance(item, _Emptied)}
    if tree and next(iter(tree)).startswith("["):
        return f"[{', '.join(shown.values())}]"
    return "{" + ", ".join(f"{key!r}: {text}" for key, text in shown.items()) + "}"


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
