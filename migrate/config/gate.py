"""The last gate: mmengine itself merges each rewritten config with its bases.

mmengine executes a Python config, so it never gets the project's text. It gets the values that
the evaluator found, as plain data.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from migrate.config.expressions import BASE
from migrate.config.loader import Loaded
from migrate.config.values import DELETE

_NOT_KEPT = (DELETE, "_deprecation_", "_scope_")
_ENCODER = json.JSONEncoder(default=repr, skipkeys=True, check_circular=False)


def rejected_by_mmengine(files: Iterable[Loaded]) -> dict[str, str]:
    """Why each of these configs, or of their bases, fails; by path."""
    links = dict.fromkeys(link for file in files for link in file.chain)
    merge = cache(_merge)  # settings merge one by one, and many configs share each
    problems = {link.path: _problem(link, merge) for link in links}
    return {path: problem for path, problem in problems.items() if problem}


def _problem(link: Loaded, merge: Callable[[str, str, str, str], str | None]) -> str | None:
    # The bases stand in already merged, and only with the settings that this file restates.
    file = link.file
    for key in (key for key in file.own if key != BASE):
        start, own = _dump(file.inherited, key), _dump(file.own, key)
        is_as_written = file.resolved.get(key) is file.own[key]
        if problem := merge(key, start, own, own if is_as_written else _dump(file.resolved, key)):
            return problem
    return None


def _merge(key: str, start: str, own: str, resolved: str) -> str | None:
    from mmengine.config import Config

    try:
        Config({key: None})  # it reserves some names
        loaded = Config(json.loads(start))
        loaded.merge_from_dict(json.loads(own), allow_list_keys=False)
    except Exception as error:
        return f"mmengine cannot load it ({error!r})"
    theirs = _dump(dict(loaded.items()), key)
    agrees = theirs == resolved or _plain(theirs) == _plain(resolved)
    return None if agrees else f"mmengine reads `{key}` differently"


def _dump(values: dict[str, Any], key: str) -> str:
    return _ENCODER.encode({key: values[key]}) if key in values else "{}"


def _plain(text: str) -> dict[str, Any]:
    return json.loads(
        text,
        object_hook=lambda one: {key: item for key, item in one.items() if key not in _NOT_KEPT},
        parse_constant=str,  # NaN differs from itself
    )
