"""The last gate: mmengine itself merges each rewritten config with its bases.

mmengine executes a Python config, so it never gets the project's text. It gets the values that
the evaluator found, as plain data.
"""

import json
from collections.abc import Iterable
from typing import Any

from migrate.config.expressions import BASE
from migrate.config.loader import Loaded
from migrate.config.values import DELETE

_NOT_KEPT = (DELETE, "_deprecation_", "_scope_")


def rejected_by_mmengine(files: Iterable[Loaded]) -> dict[str, str]:
    """Why each of these configs, or of their bases, fails; by path."""
    links = dict.fromkeys(link for file in files for link in file.chain)
    problems = {link.path: _problem(link) for link in links}
    return {path: problem for path, problem in problems.items() if problem}


def _problem(link: Loaded) -> str | None:
    from mmengine.config import Config

    # The bases stand in already merged, and only with the settings that this file restates.
    own = {key: value for key, value in link.file.own.items() if key != BASE}
    start = {key: value for key, value in link.file.inherited.items() if key in own}
    try:
        Config(dict.fromkeys(own))  # it reserves some names
        loaded = Config(json.loads(_dump(start)))
        loaded.merge_from_dict(json.loads(_dump(own)), allow_list_keys=False)
    except Exception as error:
        return f"mmengine cannot load it ({error!r})"
    theirs = _plain(dict(loaded.items()))
    ours = _plain({key: value for key, value in link.file.resolved.items() if key in own})
    differing = (key for key in ours if theirs.get(key) != ours[key])
    return next((f"mmengine reads `{key}` differently" for key in differing), None)


def _dump(values: dict[str, Any]) -> str:
    return json.dumps(values, default=repr, skipkeys=True)


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    return json.loads(
        _dump(values),
        object_hook=lambda one: {key: item for key, item in one.items() if key not in _NOT_KEPT},
        parse_constant=str,  # NaN differs from itself
    )
