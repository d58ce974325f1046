"""Which codemod changed the settings on some lines of a config.

The config codemods of a hop edit each file once, together, so its history cannot tell them apart.
The differences between the resolved configs can.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from migrate.errors import UnreadableFile
from migrate.plan import ConfigChange
from migrate.report.page.blame import Narrow
from migrate.source.parsing import parse

_Authors = dict[str, set[str]]


class SettingAuthors:
    def __init__(self, changes: Iterable[ConfigChange]) -> None:
        self._all = list(changes)
        self._by_config: dict[str, list[ConfigChange]] = defaultdict(list)
        for change in self._all:
            for path in change.configs:
                self._by_config[path].append(change)

    def of(self, path: str, old_text: str, new_text: str) -> Narrow:
        # A base has no differences of its own: they show in its heirs.
        changes = self._by_config.get(path, self._all)
        was = _keys_by_line(old_text), _authors((one.old_key, one.codemod) for one in changes)
        now = _keys_by_line(new_text), _authors((one.new_key, one.codemod) for one in changes)
        added = _authors((one.new_key, one.codemod) for one in changes if one.kind == "added")

        def narrow(old: range, new: range, among: set[str]) -> set[str]:
            keys = [
                (key, authors)
                for indices, (by_line, authors) in ((old, was), (new, now))
                for index in indices
                for key in by_line.get(index + 1, ())
            ]
            # A key that all heirs gain is put in their base, whose history does not say by whom.
            gained = (key for index in new for key in now[0].get(index + 1, ()))
            adders = {name for key in gained for name in added.get(key, ())}
            for look in (_at_or_above, _below):
                if found := {name for key, authors in keys for name in look(key, authors)} & among:
                    return found | adders
            return adders

        return narrow


def _authors(changes: Iterable[tuple[str | None, str]]) -> _Authors:
    authors: _Authors = defaultdict(set)
    for key, codemod in changes:
        for one in {key, _from_step(key)} if key else ():
            authors[one].add(codemod)
    return authors


def _from_step(key: str) -> str:
    """A list of steps is often written in a variable, under another name than its setting."""
    return key[key.index("[") :] if "[" in key else key


def _at_or_above(key: str, authors: _Authors) -> set[str]:
    for one in (key, _from_step(key)):
        ends = [len(one), *reversed([match.start() for match in re.finditer(r"[.\[]", one)])]
        if found := next((authors[one[:end]] for end in ends if one[:end] in authors), None):
            return found
    return set()


def _below(key: str, authors: _Authors) -> set[str]:
    starts = tuple(f"{one}{mark}" for one in (key, _from_step(key)) for mark in ".[")
    return {name for one, names in authors.items() if one.startswith(starts) for name in names}


def _keys_by_line(text: str) -> dict[int, list[str]]:
    keys: dict[int, list[str]] = defaultdict(list)
    try:
        statements = parse(text).body
    except UnreadableFile:  # YAML or JSON
        return keys
    for statement in statements:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            for line, key in _keys(statement.targets[0].id, statement.value):
                keys[line].append(key)
    return keys


def _keys(key: str, value: ast.expr) -> Iterator[tuple[int, str]]:
    """A container has its first line; any other value, all of its lines."""
    parts = [(f"{key}.{name}", part) for name, part in _entries(value).items()]
    for item in value.elts if isinstance(value, ast.List | ast.Tuple) else ():
        if isinstance(kind := _entries(item).get("type"), ast.Constant):
            parts.append((f"{key}[{kind.value!s}]", item))
    last = value.lineno if parts else value.end_lineno or value.lineno
    yield from ((line, key) for line in range(value.lineno, last + 1))
    for part in parts:
        yield from _keys(*part)


def _entries(value: ast.expr) -> dict[str, ast.expr]:
    if isinstance(value, ast.Call):
        return {one.arg: one.value for one in value.keywords if one.arg}
    pairs = zip(value.keys, value.values, strict=True) if isinstance(value, ast.Dict) else ()
    return {str(key.value): part for key, part in pairs if isinstance(key, ast.Constant)}
