"""The project's Python files, parsed on demand and once per text."""

import posixpath
import re

from migrate.errors import UnreadableFile
from migrate.scan.recogniser import recogniser
from migrate.source.notebook import CELLS_SUFFIX
from migrate.source.python import PythonFile
from migrate.workspace import Workspace

_ASYNC_KEYWORD = re.compile(r"\basync(?=\s*=)")


class Modules:
    def __init__(self, workspace: Workspace, as_found: "Modules | None" = None) -> None:
        self._workspace, self._as_found = workspace, as_found
        self._parsed: dict[str, tuple[str, PythonFile | UnreadableFile]] = {}
        self._configs: dict[str, bool] = {}

    def get(self, path: str) -> PythonFile | None:
        parsed = self._parse(path)
        return parsed if isinstance(parsed, PythonFile) else None

    def problem(self, path: str) -> UnreadableFile | None:
        parsed = self._parse(path)
        return parsed if isinstance(parsed, UnreadableFile) else None

    def remember(self, file: PythonFile) -> None:
        self._parsed[file.path] = file.text, file

    def is_config(self, path: str) -> bool:
        if path in self._configs:
            return self._configs[path]
        if path.endswith(CELLS_SUFFIX):
            return False
        if self._as_found and self._as_found._workspace.exists(path):
            return self._configs.setdefault(path, self._as_found.is_config(path))
        known = self._workspace.derived
        if (text := self._workspace.text(path) if path.endswith(".py") else None) is None:
            return False
        if (key := ("is a config", path, text)) not in known:
            known[key] = recogniser().looks_like_config(path, self.get(path))
        return known[key]

    def name(self, path: str) -> str:
        """The dotted name, counted from the outermost folder that is a package."""
        parts = posixpath.splitext(path.replace(CELLS_SUFFIX, "_ipynb.py"))[0].split("/")
        inits = ("/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts)))
        start = next((at for at, init in enumerate(inits) if self._workspace.exists(init)), -1)
        return ".".join(parts[start:]).removesuffix(".__init__")

    def _parse(self, path: str) -> PythonFile | UnreadableFile | None:
        text = self._workspace.text(path)
        if text is None:
            return None
        if path not in self._parsed or self._parsed[path][0] != text:
            # The scan must see into files that only `async=True` keeps from parsing.
            hides = not self._as_found and "async" in text
            key = path, _ASYNC_KEYWORD.sub("async_", text) if hides else text, self.name(path)
            try:
                file = self._workspace.derived.get(key) or PythonFile(*key)
                if not self._as_found:
                    self._workspace.derived[key] = file
                self._parsed[path] = text, file
            except UnreadableFile as error:
                self._parsed[path] = text, error
        return self._parsed[path][1]
