"""Share new top-level keys among sibling bases, since mmengine lets only one of them have a key."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from migrate.config.loader import Loaded
from migrate.config.values import Section, clone, nested


def is_complete(config: Mapping[str, Any]) -> bool:
    return "model" in config and ("data" in config or "train_dataloader" in config)


def settle_shared_keys(files: Mapping[str, Loaded], intended: Mapping[str, dict[str, Any]]) -> None:
    """Leave each contested key with one base, which takes over what its users agree on.

    A dataset base may now want `model.data_preprocessor` while its sibling has `model`.
    """
    ceded: dict[tuple[str, str], set[str]] = defaultdict(set)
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
                    ceded[winner.path, key].update(wanted[loser.path][key])
                for link in loser.chain:
                    intended[link.path].pop(key, None)
    for (path, key), names in ceded.items():
        heirs = [file for file in files.values() if files[path] in file.chain]
        if not is_complete(files[path].file.resolved) and isinstance(intended[path].get(key), dict):
            _adopt(files[path], heirs, key, names, intended)


def _claim(base: Loaded, key: str, config: dict[str, Any]) -> tuple[bool, bool, int]:
    old = base.file.resolved
    return key in old, is_complete(old), sum(1 for _ in nested(config[key]))


def _adopt(
    base: Loaded,
    heirs: list[Loaded],
    key: str,
    names: set[str],
    intended: Mapping[str, dict[str, Any]],
) -> None:
    users = [heir for heir in heirs if is_complete(heir.file.resolved)]
    nearest = [user for user in users if not any(one in users for one in user.bases)]
    sections = [intended[user.path].get(key) for user in users]
    if not all(isinstance(section, dict) for section in sections):
        return
    for name in sorted(names - intended[base.path][key].keys()):
        # A user without it could only be rid of it by restating the whole of `key`.
        if not users or any(name not in intended[user.path][key] for user in users):
            continue
        value = _usual([intended[user.path][key][name] for user in nearest])
        order = list(intended[nearest[0].path][key])
        for heir in heirs:
            section = intended[heir.path].get(key)
            if heir not in users and isinstance(section, dict) and name not in section:
                entries = list(section.items())
                earlier = order[: order.index(name)]
                position = max((i + 1 for i, e in enumerate(entries) if e[0] in earlier), default=0)
                entries.insert(position, (name, clone(value)))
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
