"""The project's Python files, parsed on demand and once per text."""

import re
from pathlib import PurePosixPath

from migrate.errors import UnreadableFile
from migrate.scan.recogniser import recogniser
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
        if self._as_found and self._as_found._workspace.exists(path):
            return self._as_found.is_config(path)
        if path not in self._configs:
            text = self._workspace.text(path) if path.endswith(".py") else None
            if text is None:
                return False
            self._configs[path] = recogniser().looks_like_config(path, text)
        return self._configs[path]

    def name(self, path: str) -> str:
        """The dotted name, counted from the outermost folder that is a package."""
        location = PurePosixPath(path).with_suffix("")
        folders = [folder for folder in location.parents if folder.name]
        packages = [f for f in folders if self._workspace.exists(f"{f}/__init__.py")]
        base = packages[-1].parent if packages else location.parent
        return ".".join(location.relative_to(base).parts).removesuffix(".__init__")

    def _parse(self, path: str) -> PythonFile | UnreadableFile | None:
        text = self._workspace.text(path)
        if text is None:
            return None
        if path not in self._parsed or self._parsed[path][0] != text:
            found = self._as_found
            if (
                found
                and found._workspace.text(path) == text
                and found.name(path) == self.name(path)
            ):
                file = found.get(path)
                if file and file.text == text:
                    self.remember(file)
                    return file
            try:
                # The scan must see into files that only `async=True` keeps from parsing.
                readable = text if found else _ASYNC_KEYWORD.sub("async_", text)
                self._parsed[path] = text, PythonFile(path, readable, self.name(path))
            except UnreadableFile as error:
                self._parsed[path] = text, error
        return self._parsed[path][1]
