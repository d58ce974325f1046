"""Config values that behave as plain Python values and remember where they were written."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from migrate.config.environment import Expression
from migrate.config.source import Source

DELETE = "_delete_"
# For hot loops, where `dict | list` would build a union on every call.
SEQUENCES = (list, tuple)
CONTAINERS = (dict, list, tuple)


@dataclass(eq=False, slots=True)
class Origin:
    """The expression that gave a value, and the entry of `parent` that holds it."""

    source: Source
    node: ast.expr
    parent: ast.AST | None = None
    index: int = 0
    #: How the value follows from the expression, such as "{} + 1".
    template: str = "{}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Origin:
        return self


class Text(str):
    """A string or a key. A key's origin is that of the entry it names."""

    __slots__ = ("origin",)  # a run holds hundreds of thousands
    origin: Origin | None


class NewKey(Text):
    """A key that a codemod made."""

    origin: Origin | None = None
    comment: str | None = None
    #: The entry had another name, so a new container under it owes the old one no layout.
    is_renamed = False


class Integer(int):
    origin: Origin | None = None


class Real(float):
    __slots__ = ("origin",)
    origin: Origin | None


class Items(list[Any]):
    __slots__ = ("literal", "origin")
    origin: Origin | None
    #: The display that built the container; `origin` may be a variable that names it.
    literal: Origin | None


class Fixed(tuple[Any, ...]):
    origin: Origin | None = None
    literal: Origin | None = None


class Section(dict[Any, Any]):
    """A dict of a config."""

    __slots__ = ("__dict__", "literal", "origin")  # few need the `__dict__`
    origin: Origin | None
    literal: Origin | None
    #: The file in which `_delete_=True` made this dict replace the inherited one.
    replaces_in: Source | None = None
    implied: dict[str, Any] = {}

    def implying(self, **defaults: Any) -> Section:
        """Say what absent keys mean, so a child can override them without `_delete_`."""
        self.implied = {**self.implied, **defaults}
        return self


TRACKED: dict[type, type] = {
    **dict.fromkeys((str, Text, NewKey), Text),
    Expression: Expression,
    **dict.fromkeys((int, Integer), Integer),
    **dict.fromkeys((float, Real), Real),
}


def origin_of(value: object) -> Origin | None:
    return getattr(value, "origin", None)


def tracked(value: Any, origin: Origin | None) -> Any:
    """A scalar that remembers `origin`. None and booleans cannot; their key does."""
    kind = TRACKED.get(type(value))
    if kind is None or origin is None:
        return value
    result = kind(value)
    result.origin = origin
    return result


def clone(value: Any) -> Any:
    """Copy containers deeply, keeping every origin."""
    result: Any
    if not isinstance(value, CONTAINERS):
        return value
    if isinstance(value, dict):
        result = Section(value)
        for key, item in value.items():
            if isinstance(item, CONTAINERS):
                result[key] = clone(item)
    else:
        items = [clone(item) if isinstance(item, CONTAINERS) else item for item in value]
        result = Items(items) if isinstance(value, list) else Fixed(items)
    if type(value) is type(result):
        take_over_notes(result, value)
    return result


def take_over_notes(container: Any, other: Any) -> None:
    """Give a container what another of its kind remembers, besides its content."""
    container.origin = getattr(other, "origin", None)
    container.literal = getattr(other, "literal", None)
    if isinstance(other, Section) and (other.replaces_in or other.implied):
        container.replaces_in, container.implied = other.replaces_in, other.implied


def derived(value: Any, old: Any, template: str) -> Any:
    """Mark `value` as `template` applied to `old`, so a variable stays a variable.

    `derived(steps + 1, steps, "{} + 1")` is written `501`, or `warmup + 1`.
    """
    origin = origin_of(old)
    if isinstance(old, Expression):
        value = Expression.of(template, old)
    if origin is None:
        return value
    origin = Origin(
        origin.source, origin.node, origin.parent, origin.index, template.format(origin.template)
    )
    if isinstance(value, list | tuple):
        result = clone(value)
        result.origin = origin
        return result
    return tracked(value, origin)


def stored_key(section: dict[Any, Any], name: object) -> Any:
    """The key object itself, which knows where its entry was written."""
    return next((key for key in section if key == name), name)


def renamed_key(key: object, name: str) -> NewKey:
    result = NewKey(name)
    result.origin, result.is_renamed = origin_of(key), True
    return result


def commented(key: str, comment: str) -> Text:
    """A key for a new entry, with a comment to be written above it."""
    result = NewKey(key)
    result.comment = comment
    return result


def rename(section: dict[Any, Any], old: str, new: str) -> bool:
    """Rename a key where it stands, replacing any `new`. False if there is no such key."""
    if old not in section:
        return False
    entries = [
        (renamed_key(key, new) if key == old else key, value)
        for key, value in section.items()
        if key != new or old == new
    ]
    section.clear()
    section.update(entries)
    return True


def same(left: Any, right: Any) -> bool:
    """Equality that tells 1 from 1.0 and True. The order of keys does not count."""
    if left is right:
        return True
    if not isinstance(left, CONTAINERS):
        return not isinstance(right, CONTAINERS) and repr(left) == repr(right)
    if left == right and repr(left) == repr(right):
        return True
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(map(same, left.values(), map(right.get, left)))
        )
    kind = list if isinstance(left, list) else tuple
    return isinstance(right, kind) and len(left) == len(right) and all(map(same, left, right))


def nested(value: Any) -> Iterator[Any]:
    """A value and everything in it, parents first."""
    pending = [value]
    while pending:
        yield (value := pending.pop())
        if isinstance(value, CONTAINERS):
            pending += reversed(value.values() if isinstance(value, dict) else value)


def typed_dicts(value: Any) -> Iterator[Any]:
    """Every dict with a string `type` in a value, parents first. They may be edited meanwhile."""
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), dict):
            if isinstance(value.get("type"), str):
                yield value
            pending += reversed(value.values())
        elif isinstance(value, SEQUENCES):
            pending += reversed(value)
