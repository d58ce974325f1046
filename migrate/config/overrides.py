"""Work out what a file must itself say, given what it inherits and what it should resolve to."""

from __future__ import annotations

from typing import Any

from migrate.config.evaluate import Evaluated
from migrate.config.values import DELETE, Section, origin_of, same

NOTHING: Any = object()


def override(
    key: object, value: Any, base: dict[Any, Any], file: Evaluated, parent: Any = None
) -> Any:
    """The least that makes `base[key]` resolve to `value`, plus what the author spelled out."""
    if key not in base:
        return value
    under = base[key]
    if not isinstance(value, dict):
        return (
            value if _spelled_out(file, parent, key, value) or not same(value, under) else NOTHING
        )
    implied = getattr(value, "implied", {})
    if (
        not isinstance(under, dict)
        or getattr(value, "replaces_in", None) is file.source
        or any(name not in value and name not in implied for name in under)
    ):
        return _like(value, {DELETE: True, **value})
    entries = {name: override(name, item, under, file, value) for name, item in value.items()}
    entries |= {n: implied[n] for n in under if n not in value and not same(under[n], implied[n])}
    entries = {name: item for name, item in entries.items() if item is not NOTHING}
    return _like(value, entries) if entries else NOTHING


def agrees(resolved: Any, intended: Any) -> bool:
    """Whether they are the same, apart from keys that spell out what `intended` implies."""
    if not (isinstance(resolved, dict) and isinstance(intended, dict)):
        return same(resolved, intended)
    if resolved == intended and repr(resolved) == repr(intended):
        return True
    expected = {**getattr(intended, "implied", {}), **intended}
    return intended.keys() <= resolved.keys() <= expected.keys() and all(
        agrees(item, expected[key]) for key, item in resolved.items()
    )


def _spelled_out(file: Evaluated, parent: Any, *parts: object) -> bool:
    """Whether the file set this itself. What was lifted out of a variable does not count."""
    lines = [o.node.lineno for o in map(origin_of, parts) if o and o.source is file.source]
    if not lines or getattr(parent, "literal", None) or parent is None:
        return bool(lines)
    name = next(one.assigned for one in reversed(file.statements) if one.node.lineno <= lines[0])
    return not any(name in one.reads for one in file.statements)


def _like(model: dict[Any, Any], entries: dict[Any, Any]) -> Section:
    result = Section(entries)
    result.origin, result.literal = origin_of(model), getattr(model, "literal", None)
    return result
