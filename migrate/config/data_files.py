"""YAML and JSON configs. They are read as the Python config that says the same."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from migrate.config.environment import as_code
from migrate.config.operations import Refused, size_of
from migrate.config.source import ConfigError, Source, is_name
from migrate.config.values import Section, nested, origin_of, same
from migrate.config.vocabulary import vocabulary
from migrate.workspace import Workspace
from migrate.workspace.files import CONFIG_FOLDERS

SUFFIXES = (".yaml", ".yml", ".json")
_REFERENCE = re.compile(r"\{\{\s*(_base_\.[\w.]+)\s*\}\}")
_QUOTED_REFERENCE = re.compile(r"'<(_base_\.[\w.]+)>'")
_TUPLE = "tag:yaml.org,2002:python/tuple"


class _Loader(yaml.SafeLoader):
    """mmcv's own loader would call any function that a tag names."""

    def construct_tuple(self, node: Any) -> tuple[Any, ...]:
        return tuple(self.construct_sequence(node, deep=True))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        tag = _TUPLE if isinstance(data, tuple) else "tag:yaml.org,2002:seq"
        is_flat = not any(isinstance(item, dict) for item in nested(data))
        return self.represent_sequence(tag, data, flow_style=is_flat)


_Loader.add_constructor(_TUPLE, _Loader.construct_tuple)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(tuple, _Dumper.represent_list)


class DataSource(Source):
    """Each key becomes an assignment on the key's own line, so that findings point there."""

    def __init__(self, path: str, stored: str) -> None:
        self.is_json = path.endswith(".json")
        self.values, self.key_lines = _read(path, stored, self.is_json)
        lines: list[str] = []
        for key, value in self.values.items():
            lines += [""] * (self.key_lines.get(key, 0) - len(lines))
            lines.append(f"{key} = " + _QUOTED_REFERENCE.sub(r"{{\1}}", as_code(value)))
        super().__init__(path, "\n".join(lines))
        self.stored = stored

    def rewritten(self, own: dict[str, Any], anew: bool) -> str:
        """The file with these settings. Unless `anew`, a YAML key that stays keeps its text."""
        came_from = {key: self._line_of(key, value) for key, value in own.items()}
        own = _plain({key: self.values[key] for key in self.values.keys() & {"_base_"}} | own)
        if self.is_json:
            indent = re.search(r"\n([ \t]+)", self.stored)
            return json.dumps(own, indent=indent and indent[1], ensure_ascii=False) + "\n"
        lines = self.stored.rstrip("\n").split("\n")
        starts = list(self.key_lines.values())
        comments = _comments(self.stored)
        added = {key: value for key, value in own.items() if key not in self.values}
        pieces = lines[: starts[0]] if starts else []
        for key, start, end in zip(self.key_lines, starts, [*starts[1:], len(lines)], strict=False):
            if not anew and key in own and same(own[key], self.values[key]):
                pieces += lines[start:end]
                continue
            pieces += [comments[line] for line in range(start, end) if line in comments]
            here = [one for one in added if start <= came_from[one] < end]
            pieces += _dump({key: own[key]} if key in own else {})
            pieces += _dump({one: added.pop(one) for one in here})
        return "\n".join([*pieces, *_dump(added), ""])

    def _line_of(self, key: str, value: Any) -> int:
        origins = filter(None, map(origin_of, (key, *nested(value))))
        return next((one.node.lineno - 1 for one in origins if one.source is self), -1)


def data_configs(workspace: Workspace, scope: str) -> list[str]:
    """Most YAML and JSON files are something else, and some are huge, so few are opened."""
    found = []
    for path in workspace.matching(*(f"*{suffix}" for suffix in SUFFIXES)):
        is_candidate = CONFIG_FOLDERS.intersection(path.split("/")) or path == scope
        if is_candidate and (text := workspace.text_if_readable(path)):
            with suppress(ConfigError):
                values = DataSource(path, text).values
                if "_base_" in values or vocabulary().is_config(values):
                    found.append(path)
    return found


def _read(path: str, text: str, is_json: bool) -> tuple[dict[str, Any], dict[str, int]]:
    """The values, and the line of each key counted from 0."""
    text = _REFERENCE.sub(r'"<\1>"', text)
    try:
        values = json.loads(text) if is_json else yaml.load(text, _Loader)
        size_of(values)
        tree = None if is_json else yaml.compose(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError, Refused) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"it cannot be read ({getattr(error, 'problem', None) or error})"
        raise ConfigError(path, mark.line + 1 if mark else 1, cause) from None
    if not (isinstance(values, dict) and all(map(is_name, values))):
        raise ConfigError(path, 1, "it is no mapping from names to settings")
    return values, {key.value: key.start_mark.line for key, _ in (tree.value if tree else ())}


def _comments(text: str) -> dict[int, str]:
    """By line. PyYAML drops them, so they are what its tokens leave over."""
    text = _REFERENCE.sub(r'"<\1>"', text)
    characters = list(text)
    for token in yaml.scan(text):
        for index in range(token.start_mark.index, token.end_mark.index):
            characters[index] = "\n" if text[index] == "\n" else " "
    rest = enumerate("".join(characters).split("\n"))
    return {number: line[line.index("#") :].rstrip() for number, line in rest if "#" in line}


def _dump(values: dict[str, Any]) -> list[str]:
    text = yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    return text.rstrip("\n").split("\n") if values else []


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    kind = next((one for one in (bool, str, int, float) if isinstance(value, one)), None)
    return kind(value) if kind else None if value is None else str(value)


def with_lists(value: Any) -> Any:
    """JSON has no tuples."""
    if isinstance(value, dict):
        result = Section({key: with_lists(item) for key, item in value.items()})
        return result.implying(**getattr(value, "implied", {}))
    return list(map(with_lists, value)) if isinstance(value, list | tuple) else value
