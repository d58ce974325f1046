"""The differences between an old and a new resolved config, with moves shown as moves."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from migrate.config.trail import Address, Trail, parts, walk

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


def differences(old: dict[str, Any], new: dict[str, Any], trail: Trail) -> Iterator[Difference]:
    changed = {key for key in {**old, **new} if repr(old.get(key, ...)) != repr(new.get(key, ...))}
    before, after = (
        walk((), None, {key: value for key, value in one.items() if key in changed})
        for one in (old, new)
    )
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
        was, now = before[old_root].value, after[new_root].value
        if new_root:
            whole = parts(was) is None or parts(now) is None
            texts = (repr(was), repr(now)) if whole else (None, None)
            if old_root != new_root or texts[0] != texts[1]:
                kind: Kind = "moved" if old_root != new_root else "changed"
                codemod = trail.mark(new_root).codemod
                yield Difference(kind, old_root, new_root, texts[0], texts[1], codemod)
            if whole:
                continue
        trees = _tree(was, old_root, left), _tree(now, new_root, entered)
        for kind, tail, old_text, new_text in _compare(json.dumps(trees)):
            old_key = None if kind == "added" else (*old_root, *tail)
            new_key = None if kind == "removed" else (*new_root, *tail)
            codemod = _responsible(trail, old_key, new_key)
            yield Difference(kind, old_key, new_key, old_text, new_text, codemod)


def _tree(value: Any, address: Address, without: set[Address]) -> Any:
    """Nested dicts of reprs: steps are keyed by label, and what moved is left out."""
    inside = parts(value)
    if inside is None or (address and not inside):
        return repr(value)
    kept = (part for part in inside if (*address, part[0]) not in without)
    return {label: _tree(item, (*address, label), without) for label, _, item in kept}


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
