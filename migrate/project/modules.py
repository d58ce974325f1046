"""The project's Python files, parsed on demand and once per text."""

from pathlib import PurePosixPath

from migrate.config import looks_like_config
from migrate.errors import UnreadableFile
from migrate.source.python import PythonFile
from migrate.workspace import Workspace


class Modules:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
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
        if path not in self._configs:
            text = self._workspace.text(path) if path.endswith(".py") else None
            if text is None:
                return False
            self._configs[path] = looks_like_config(path, text)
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
            try:
                self.remember(PythonFile(path, text, self.name(path)))
            except UnreadableFile as error:
                self._parsed[path] = text, error
        return self._parsed[path][1]
