"""The requirements in a pyproject.toml."""

import re
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, String

from codemods.mmdet.stacks import Stack
from codemods.requirements.requirement import repinned, repinned_list
from migrate.api import UnreadableFile

_LISTS = (
    "project.dependencies",
    "project.optional-dependencies.*",
    "build-system.requires",
    "dependency-groups.*",
    "tool.hatch.envs.*.dependencies",
)
_POETRY_TABLES = (
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
)


def repin(text: str, stack: Stack) -> str:
    try:
        document = tomlkit.parse(text)
    except (TOMLKitError, RecursionError) as error:
        raise UnreadableFile(f"it is not valid TOML ({error})", getattr(error, "line", 1)) from None
    before = document.unwrap()
    for place in _LISTS:
        for array in _at(document, place.split(".")):
            if isinstance(array, Array):
                _repin_list(array, stack)
    for place in _POETRY_TABLES:
        for table in _at(document, place.split(".")):
            for name in list(table) if isinstance(table, dict) else ():
                _repin_poetry(table, name, stack)
    return text if document.unwrap() == before else tomlkit.dumps(document)


def _at(table: Any, keys: list[str]) -> Iterator[Any]:
    if not keys:
        yield table
    elif isinstance(table, dict):
        for key in [key for key in table if keys[0] in ("*", key)]:
            yield from _at(table[key], keys[1:])


def _repin_list(array: Array, stack: Stack) -> None:
    old = {index: item for index, item in enumerate(array) if isinstance(item, String)}
    results = repinned_list(list(map(str, old.values())), stack)
    for (index, item), texts in reversed(list(zip(old.items(), results, strict=True))):
        literal = item.as_string().startswith("'")
        for text in reversed(texts[1:]):
            array.insert(index + 1, tomlkit.string(text, literal=literal))
        if not texts:
            del array[index]
        elif texts[0] != item:
            array[index] = tomlkit.string(texts[0], literal=literal)


def _repin_poetry(table: dict[str, Any], name: str, stack: Stack) -> None:
    """An entry is a range, or a table that has one as its `version`."""
    holder, key = (table[name], "version") if isinstance(table[name], dict) else (table, name)
    if not isinstance(written := holder.get(key), str):
        return
    old = name + re.sub(r"^(?=\d)", "==", written).replace("^", "~=").removeprefix("*")
    if (new := repinned(old, stack)) != old:
        new_name = re.split("[<>=]", new)[0]
        holder[key] = new.removeprefix(new_name) or "*"
        if new_name != name:
            table[new_name] = table.pop(name)
