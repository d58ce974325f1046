"""The last gate: mmengine itself loads each rewritten config."""

from __future__ import annotations

import io
import os
import tempfile
import warnings
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from migrate.config.loader import Loaded
from migrate.config.values import DELETE, same

_NOT_KEPT = ("_deprecation_",)


def rejected_by_mmengine(files: Iterable[Loaded]) -> dict[str, str]:
    """Why each config fails, by path.

    mmengine executes a config. It gets only texts that the evaluator has been through, which
    do nothing but build values, and it substitutes and imports nothing.
    """
    files = list(files)
    if not files:
        return {}
    from unittest.mock import patch

    from mmengine.config import Config

    problems, links = {}, {link for file in files for link in file.chain}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), patch.dict(os.environ):
        for name in {name for link in links for name in link.file.environment}:
            os.environ.pop(name, None)  # as the evaluator took it
        warnings.simplefilter("ignore")
        for link in links:
            copy = Path(folder, link.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(link.file.source.text, encoding="utf-8")
        # Children come first: one that loads has loaded its bases.
        proven: set[Loaded] = set()
        for file in reversed(files):
            if file in proven:
                continue
            try:
                with redirect_stdout(io.StringIO()):
                    loaded = Config.fromfile(
                        Path(folder, file.path),
                        use_predefined_variables=False,
                        import_custom_modules=False,
                        use_environment_variables=False,
                        lazy_import=False,
                    )
            except Exception as error:
                problems[file.path] = f"mmengine cannot load it ({error!r})".replace(folder, ".")
                continue
            for key, value in file.file.resolved.items():
                if key not in _NOT_KEPT and not same(_plain(loaded.get(key)), _plain(value)):
                    problems[file.path] = f"mmengine reads `{key}` differently"
            if file.path not in problems:
                proven.update(file.chain)
    return problems


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in dict.items(value) if key != DELETE}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
