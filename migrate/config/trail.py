"""Follow each setting of a config through the codemods: where it came from, and who changed it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple

from migrate.config.snapshot import Snapshot, Watch, views_of
from migrate.config.values import CONTAINERS, SEQUENCES, origin_of

#: Keys, and for the steps of a list their labels, such as ("train_pipeline", "[Resize]").
Address = tuple[str, ...]
_MUTABLE = (dict, list)


class Mark(NamedTuple):
    #: Where it was before the first codemod; None if a codemod added it.
    first: Address | None
    codemod: str = ""


class Node(NamedTuple):
    key: Any
    value: Any
    leaf: str | None


def parts(value: Any, contents: Mapping[int, Any] = {}) -> list[tuple[str, Any, Any]] | None:
    """The label, key and value of each part; None for what is compared as a whole.

    Steps are labelled by type, so that inserting one does not shift the others.
    `contents` is what containers held earlier, by their ids.
    """
    if isinstance(value, dict):
        return [(str(key), key, item) for key, item in contents.get(id(value), value).items()]
    value = contents.get(id(value), value)
    if not isinstance(value, SEQUENCES) or not any(map(isinstance, value, repeat(_MUTABLE))):
        return None
    seen: dict[str, int] = {}
    labelled = []
    for index, item in enumerate(value):
        held = contents.get(id(item), item) if isinstance(item, dict) else {}
        name = str(held.get("type", index))
        seen[name] = seen.get(name, 0) + 1
        labelled.append((f"[{name}]" if seen[name] == 1 else f"[{name}#{seen[name]}]", None, item))
    return labelled


def spell(address: Address) -> str:
    return ".".join(address).replace(".[", "[")


def _walk(snapshots: Iterable[Snapshot], whole: Container[int] = ()) -> dict[Address, Node]:
    """Every part, parents first, but none inside the containers with these ids."""
    nodes = {}
    for one in snapshots:
        pending: list[tuple[Address, Any, Any]] = [((str(one.key),), one.key, one.value)]
        while pending:
            address, key, value = pending.pop()
            if not isinstance(value, CONTAINERS):
                nodes[address] = Node(key, value, repr(value))
            elif (inside := parts(value, one.contents)) is None:
                nodes[address] = Node(key, value, repr(one.contents.get(id(value), value)))
            else:
                nodes[address] = Node(key, value, None)
                if id(value) not in whole:
                    pending += [((*address, at), name, item) for at, name, item in inside[::-1]]
    return nodes


class Trail:
    def __init__(self) -> None:
        #: By present address. What is not here has come along with its parent, untouched.
        self.marks: dict[Address, Mark] = {}
        #: By first address, the codemod that removed it.
        self.removed: dict[Address, str] = {}
        #: First addresses that a finding speaks of.
        self.doubted: set[Address] = set()
        self.end()

    def begin(self, config: dict[str, Any]) -> None:
        self._take({key: Snapshot(key, value) for key, value in config.items()}, config)

    def end(self) -> None:
        self._take({}, {})

    def _take(self, snapshots: dict[str, Snapshot], config: dict[str, Any]) -> None:
        self._snapshots = snapshots
        inside = chain.from_iterable([one.views for one in snapshots.values()])
        self._watch = Watch([*views_of(config), *inside])

    def mark(self, address: Address) -> Mark:
        return self.marks.get(address) or Mark(self._beside_parent(address))

    def _beside_parent(self, address: Address) -> Address | None:
        for end in range(len(address) - 1, 0, -1):
            if above := self.marks.get(address[:end]):
                return above.first and above.first + address[end:]
        return address

    def moves(self) -> dict[Address, Address]:
        """The first address of each value that did not simply come along with its parent."""
        marked = ((address, mark.first) for address, mark in self.marks.items())
        return {now: first for now, first in marked if first and first != self._beside_parent(now)}

    def doubt(self, subject: Any) -> None:
        for address, node in _walk(self._snapshots.values() if origin_of(subject) else ()).items():
            named = subject is node.value or subject is node.key
            if named and (first := self.mark(address).first):
                self.doubted.add(first)

    def advance(self, config: dict[str, Any], codemod: str) -> bool:
        """Take note of what a codemod did; False if it did nothing."""
        if self._watch.is_untouched():
            return False
        old, snapshots, new = dict(self._snapshots), {}, []
        for key, value in config.items():
            kept = old.get(key)
            if kept and kept.value is value and (not kept.views or kept.is_untouched()):
                snapshots[key] = old.pop(key)
            else:
                snapshots[key] = Snapshot(key, value)
                new.append(snapshots[key])
        self._take(snapshots, config)
        untouched = set().union(*(one.untouched_parts() for one in old.values()))
        after = _walk(new, untouched)
        whole = untouched.intersection([id(node.value) for node in after.values()])
        before = _walk(old.values(), whole)
        return self._note(before, after, whole, codemod) or _in_order(before) != _in_order(after)

    def _note(
        self, before: dict[Address, Node], after: dict[Address, Node], whole: set[int], codemod: str
    ) -> bool:
        """Mark the parts anew; False if all are as they were."""
        sources, has_changed = _match(before, after), False
        earlier = {address: self.mark(address) for address in before}
        inside = self._take_marks(before)
        for address, node in after.items():
            if (source := sources.get(address)) is None:
                self.marks[address], has_changed = Mark(None, codemod), True
                continue
            stayed = (*sources.get(address[:-1], address[:-1]), address[-1]) == source
            if not stayed or before[source].leaf != node.leaf:
                self.marks[address], has_changed = Mark(earlier[source].first, codemod), True
            elif earlier[source] != self.mark(address):
                self.marks[address] = earlier[source]
            if id(node.value) in whole:
                self.marks.update((address + tail, mark) for tail, mark in inside[source])
        claimed = set(sources.values())
        gone = [earlier[address].first for address in before if address not in claimed]
        self.removed.update(dict.fromkeys(filter(None, gone), codemod))
        return has_changed or bool(gone)

    def _take_marks(self, nodes: dict[Address, Node]) -> dict[Address, list[tuple[Address, Mark]]]:
        """Remove the marks of these nodes. Gives those inside each one that was not walked."""
        inside = defaultdict(list)
        for address in [one for one in self.marks if one[:1] in nodes]:
            mark = self.marks.pop(address)
            end = next(end for end in range(len(address), 0, -1) if address[:end] in nodes)
            if address[end:]:
                inside[address[:end]].append((address[end:], mark))
        return inside


def _in_order(nodes: dict[Address, Node]) -> list[Address]:
    """The order of top-level keys does not count."""
    return sorted(nodes, key=lambda address: address[0])


def _match(before: dict[Address, Node], after: dict[Address, Node]) -> dict[Address, Address]:
    """For each address now, the one that its value had."""
    by_value = {id(node.value): a for a, node in before.items() if _has_identity(node.value)}
    sources: dict[Address, Address] = {}
    for address, node in after.items():
        if (there := before.get(address)) and there.value is node.value and there.key is node.key:
            sources[address] = address
            continue
        beside = (*sources.get(address[:-1], address[:-1]), address[-1])
        there = before.get(beside)
        if there and there.value is node.value:
            sources[address] = beside
        elif id(node.value) in by_value:
            sources[address] = by_value[id(node.value)]
        elif there:
            sources[address] = beside
        elif node.leaf is not None and (source := _by_origin(node, beside, before)):
            sources[address] = source
    return sources


def _by_origin(node: Node, beside: Address, before: dict[Address, Node]) -> Address | None:
    """Where a new object came from: a value derived from an old one, or a renamed entry."""
    entry, value = origin_of(node.key), origin_of(node.value)
    found = []
    for address, old in before.items() if entry or value else ():
        was = origin_of(old.value)
        derives = value and was and value.node is was.node
        renames = entry and entry is origin_of(old.key)
        is_sibling = address[:-1] == beside[:-1]
        if old.leaf is not None and (
            derives or (renames and (is_sibling or old.leaf == node.leaf))
        ):
            if is_sibling:
                return address
            found.append(address)
    return found[0] if found else None


def _has_identity(value: Any) -> bool:
    return isinstance(value, _MUTABLE) or origin_of(value) is not None
