"""Share new top-level keys among sibling bases, since mmengine lets only one of them have a key."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from migrate.config.loader import Loaded
from migrate.config.resolved import overlay
from migrate.config.values import Section, clone, nested


def families(files: Mapping[str, Loaded]) -> list[dict[str, Loaded]]:
    """The files in groups that have no base in common, and so can be migrated one after another."""
    relatives: dict[str, set[str]] = {}
    for path, file in files.items():
        groups = [relatives[base.path] for base in file.bases]
        largest = max(groups, key=len, default=set())
        for other in {path}.union(*(one for one in groups if one is not largest)):
            relatives[other] = largest
            largest.add(other)
    found: dict[int, dict[str, Loaded]] = defaultdict(dict)
    for path, file in files.items():
        found[id(relatives[path])][path] = file
    return list(found.values())


def settle_shared_keys(files: Mapping[str, Loaded], intended: Mapping[str, dict[str, Any]]) -> None:
    """Leave each contested key with one base, which takes over what its users agree on.

    A dataset base may now want `model.data_preprocessor` while its sibling has `model`.
    """
    ceded: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    wanted = {path: dict(config) for path, config in intended.items()}
    for bases in dict.fromkeys(file.bases for file in files.values() if len(file.bases) > 1):
        counts = Counter(key for base in bases for key in wanted[base.path])
        for key in [key for key, count in counts.items() if count > 1]:
            rivals = [base for base in bases if key in wanted[base.path]]
            winner = max(rivals, key=lambda base: _claim(base, key, wanted[base.path]))
            for loser in rivals:
                if loser is winner:
                    continue
                if isinstance(wanted[loser.path][key], dict):
                    overlay(ceded[winner.path, key], clone(wanted[loser.path][key]))
                for link in loser.chain:
                    intended[link.path].pop(key, None)
    for (path, key), parts in ceded.items():
        heirs = [file for file in files.values() if files[path] in file.chain]
        if not files[path].is_complete and isinstance(intended[path].get(key), dict):
            _adopt(files[path], heirs, key, parts, intended)


def _claim(base: Loaded, key: str, config: dict[str, Any]) -> tuple[bool, bool, int]:
    return key in base.file.resolved, base.is_complete, sum(1 for _ in nested(config[key]))


def _adopt(
    base: Loaded,
    heirs: list[Loaded],
    key: str,
    ceded: dict[str, Any],
    intended: Mapping[str, dict[str, Any]],
) -> None:
    users = [heir for heir in heirs if heir.is_complete]
    nearest = [user for user in users if not any(one in users for one in user.bases)]
    fragments = [base, *(heir for heir in heirs if heir not in users and heir is not base)]
    if users:
        groups = [[intended[one.path].get(key) for one in g] for g in (fragments, users, nearest)]
        _fill(ceded, groups[0], groups[1], groups[2])


def _fill(
    ceded: dict[str, Any], fragments: list[Any], users: list[Any], nearest: list[Any]
) -> None:
    """Each list holds the same section of several configs; the base's is the first fragment."""
    if not all(isinstance(section, dict) for section in (fragments[0], *users)):
        return
    fragments = [section for section in fragments if isinstance(section, dict)]
    for name, value in ceded.items():
        if name in fragments[0]:
            if isinstance(value, dict):
                below = [[one.get(name) for one in group] for group in (fragments, users, nearest)]
                _fill(value, below[0], below[1], below[2])
            continue
        # A user that neither has nor implies it could be rid of it only by restating the section.
        if not all(name in user or name in getattr(user, "implied", ()) for user in users):
            continue
        values = [one[name] for one in nearest if name in one]
        if 2 * len(values) <= len(nearest):
            continue
        order = list(next(one for one in nearest if name in one))
        for section in [one for one in fragments if name not in one]:
            _insert(section, name, clone(_usual(values)), after=order[: order.index(name)])


def _insert(section: dict[str, Any], name: str, value: Any, after: list[str]) -> None:
    entries = list(section.items())
    position = max((i + 1 for i, (key, _) in enumerate(entries) if key in after), default=0)
    entries.insert(position, (name, value))
    section.clear()
    section.update(entries)


def _usual(values: list[Any]) -> Any:
    """The most common value; for dicts, that of each key which all have or imply."""
    if all(isinstance(value, dict) for value in values):
        spelled = [{**getattr(value, "implied", {}), **value} for value in values]
        names = dict.fromkeys(name for value in values for name in value)
        return Section(
            (name, _usual([one[name] for one in spelled if name in one]))
            for name in names
            if all(name in one for one in spelled)
            if 2 * sum(name in value for value in values) >= len(values)
        )
    spelling = Counter(map(repr, values)).most_common(1)[0][0]
    return next(value for value in values if repr(value) == spelling)
