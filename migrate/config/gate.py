"""The last gate: mmengine itself merges each rewritten config with its bases.

mmengine executes a Python config, so it never gets the project's text. It gets the values that
the evaluator found, as JSON.
"""

import json
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from migrate.config.expressions import BASE
from migrate.config.loader import Loaded
from migrate.config.values import DELETE

_NOT_KEPT = (DELETE, "_deprecation_", "_scope_")


def rejected_by_mmengine(files: Iterable[Loaded]) -> dict[str, str]:
    """Why each of these configs, or of their bases, fails; by path."""
    links = dict.fromkeys(link for file in files for link in file.chain)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        problems = {link.path: _problem(link, Path(folder)) for link in links}
    return {path: problem for path, problem in problems.items() if problem}


def _problem(link: Loaded, folder: Path) -> str | None:
    from mmengine.config import Config

    # Each base stands in already merged: mmengine would load a shared one once for every path.
    bases = {f"{index}.json": base.file.resolved for index, base in enumerate(link.bases)}
    for name, values in {**bases, "own.json": {**link.file.own, BASE: list(bases)}}.items():
        (folder / name).write_text(_dump(values))
    try:
        loaded = Config.fromfile(
            folder / "own.json",
            use_predefined_variables=False,
            import_custom_modules=False,
            use_environment_variables=False,
        )
    except Exception as error:
        return f"mmengine cannot load it ({error!r})".replace(str(folder), ".")
    theirs, ours = _plain(dict(loaded.items())), _plain(link.file.resolved)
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
