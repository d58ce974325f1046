"""Work out what a file must itself say, given what it inherits and what it should resolve to."""

from __future__ import annotations

from typing import Any

from migrate.config.source import Source
from migrate.config.values import DELETE, Section, origin_of, same

NOTHING: Any = object()


def override(key: object, value: Any, base: dict[Any, Any], source: Source) -> Any:
    """The least that makes `base[key]` resolve to `value`, plus what the author spelled out."""
    if key not in base:
        return value
    under = base[key]
    if not isinstance(value, dict):
        return value if _written_in(source, key, value) or not same(value, under) else NOTHING
    implied = getattr(value, "implied", {})
    if (
        not isinstance(under, dict)
        or getattr(value, "replaces_in", None) is source
        or any(name not in value and name not in implied for name in under)
    ):
        return _like(value, {DELETE: True, **value})
    entries = {name: override(name, item, under, source) for name, item in value.items()}
    entries |= {n: implied[n] for n in under if n not in value and not same(under[n], implied[n])}
    entries = {name: item for name, item in entries.items() if item is not NOTHING}
    return _like(value, entries) if entries else NOTHING


def agrees(resolved: Any, intended: Any) -> bool:
    """Whether they are the same, apart from keys that spell out what `intended` implies."""
    if not (isinstance(resolved, dict) and isinstance(intended, dict)):
        return same(resolved, intended)
    expected = {**getattr(intended, "implied", {}), **intended}
    return intended.keys() <= resolved.keys() <= expected.keys() and all(
        agrees(item, expected[key]) for key, item in resolved.items()
    )


def _written_in(source: Source, *parts: object) -> bool:
    return any(origin and origin.source is source for origin in map(origin_of, parts))


def _like(model: dict[Any, Any], entries: dict[Any, Any]) -> Section:
    result = Section(entries)
    result.origin, result.literal = origin_of(model), getattr(model, "literal", None)
    return result
