"""Follow each setting of a config through the codemods: where it came from, and who changed it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from migrate.config.values import SEQUENCES, origin_of

#: Keys, and for the steps of a list their labels, such as ("train_pipeline", "[Resize]").
Address = tuple[str, ...]
_MUTABLE = (dict, list)


class Mark(NamedTuple):
    #: Where it was before the first codemod; None if a codemod added it.
    first: Address | None
    codemod: str = ""


@dataclass(slots=True)
class Node:
    key: Any
    value: Any
    leaf: str | None


def parts(value: Any) -> list[tuple[str, Any, Any]] | None:
    """The label, key and value of each part; None for what is compared as a whole.

    Steps are labelled by type, so that inserting one does not shift the others.
    """
    if isinstance(value, dict):
        return [(str(key), key, item) for key, item in value.items()]
    if not isinstance(value, SEQUENCES) or not any(isinstance(v, _MUTABLE) for v in value):
        return None
    seen: dict[str, int] = {}
    labelled = []
    for index, item in enumerate(value):
        name = str(item.get("type", index) if isinstance(item, dict) else index)
        seen[name] = seen.get(name, 0) + 1
        labelled.append((f"[{name}]" if seen[name] == 1 else f"[{name}#{seen[name]}]", None, item))
    return labelled


def spell(address: Address) -> str:
    return ".".join(address).replace(".[", "[")


def walk(address: Address, key: Any, value: Any) -> dict[Address, Node]:
    nodes, stack = {}, [(address, key, value)]
    while stack:
        address, key, value = stack.pop()
        inside = parts(value)
        nodes[address] = Node(key, value, repr(value) if inside is None else None)
        if inside:
            stack += [((*address, label), k, item) for label, k, item in reversed(inside)]
    return nodes


class Trail:
    def __init__(self) -> None:
        #: By present address. What is not here is where it was, untouched.
        self.marks: dict[Address, Mark] = {}
        #: By first address, the codemod that removed it.
        self.removed: dict[Address, str] = {}
        #: First addresses that a finding speaks of.
        self.doubted: set[Address] = set()
        self._spellings: dict[str, str] = {}
        self._nodes: dict[str, dict[Address, Node]] = {}

    def begin(self, config: dict[str, Any]) -> None:
        self._spellings = {key: repr(value) for key, value in config.items()}
        self._nodes = {key: walk((str(key),), key, value) for key, value in config.items()}

    def end(self) -> None:
        self._nodes = {}

    def mark(self, address: Address) -> Mark:
        return self.marks.get(address) or Mark(address)

    def doubt(self, subject: Any) -> None:
        for nodes in self._nodes.values():
            for address, node in nodes.items():
                named = subject is node.value or subject is node.key
                if named and origin_of(subject) and (first := self.mark(address).first):
                    self.doubted.add(first)

    def advance(self, config: dict[str, Any], codemod: str) -> bool:
        """Take note of what a codemod did; False if it did nothing."""
        spellings = {key: repr(value) for key, value in config.items()}
        if spellings == self._spellings:
            return False
        keys = {**self._spellings, **spellings}
        changed = [key for key in keys if spellings.get(key) != self._spellings.get(key)]
        before = {a: node for key in changed for a, node in self._nodes.pop(key, {}).items()}
        for key, value in config.items():
            if key in changed:
                self._nodes[key] = walk((str(key),), key, value)
        after = {a: node for key in changed for a, node in self._nodes.get(key, {}).items()}
        self._spellings = spellings

        sources = _match(before, after)
        marks = {}
        for address, node in after.items():
            source = sources.get(address)
            if source is None:
                marks[address] = Mark(None, codemod)
                continue
            if source == address and before[source].leaf == node.leaf and address not in self.marks:
                continue
            stayed = (*sources.get(address[:-1], address[:-1]), address[-1]) == source
            mark = self.mark(source)
            untouched = stayed and before[source].leaf == node.leaf
            marks[address] = mark if untouched else Mark(mark.first, codemod)
        claimed = set(sources.values())
        for address in before:
            first = self.marks.pop(address).first if address in self.marks else address
            if first and address not in claimed:
                self.removed[first] = codemod
        self.marks.update((a, mark) for a, mark in marks.items() if mark != Mark(a))
        return True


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
