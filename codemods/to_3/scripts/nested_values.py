"""Reading, merging and comparing nested config values by path."""

from collections.abc import Iterator
from typing import Any

ABSENT: Any = object()
Path = tuple[str | int, ...]
Difference = tuple[Path, str, Any]
"""A path, `set`, `delete` or `insert`, and a value."""


def value_at(value: Any, path: Path) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return ABSENT
    return value


def has_dicts(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(one, dict) for one in items)


def merged(old: Any, new: Any) -> Any:
    if not isinstance(old, dict) or not isinstance(new, dict) or new.pop("_delete_", False):
        return new
    return {**old, **{key: merged(old.get(key), value) for key, value in new.items()}}


def disturb(state: Any, paths: list[Path]) -> None:
    """Change these numbers, so that their new places show."""
    for path in paths:
        old, owner = value_at(state, path), value_at(state, path[:-1])
        if isinstance(old, int | float):
            owner[path[-1]] = not old if isinstance(old, bool) else old + 1
        elif isinstance(old, list | tuple) and all(isinstance(one, int | float) for one in old):
            owner[path[-1]] = type(old)(one + 1 for one in old)


def differences(old: Any, new: Any, path: Path) -> Iterator[Difference]:
    if repr(old) == repr(new):
        return
    if isinstance(old, dict) and isinstance(new, dict) and not _is_other_item(old, new, path):
        yield from (((*path, key), "delete", None) for key in old if key not in new)
        for key in new:
            yield from differences(old.get(key, ABSENT), new[key], (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and has_dicts(old + new):
        yield from _list_differences(old, new, path)
    else:
        yield path, "set", new


def _is_other_item(old: dict[str, Any], new: dict[str, Any], path: Path) -> bool:
    """A step, scheduler or evaluator of another type, with other arguments, is written whole."""
    is_item = bool(path) and (isinstance(path[-1], int) or path[-1].endswith("_evaluator"))
    return is_item and old.get("type") != new.get("type") and old.keys() != new.keys()


def _list_differences(old: list[Any], new: list[Any], path: Path) -> Iterator[Difference]:
    if len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, (*path, index))
        return
    shorter, longer = sorted((old, new), key=len)
    for index in range(len(longer)):
        if repr(longer[:index] + longer[index + 1 :]) == repr(list(shorter)):
            yield (*path, index), "insert" if longer is new else "delete", longer[index]
            return
    yield path, "set", new
