"""The Python files that are not configs. An edit costs a look at its own file, not at all."""

from migrate.scan.classes import ClassIndex
from migrate.scan.modules import Modules
from migrate.source.python import PythonFile
from migrate.workspace import Workspace


class Code:
    def __init__(self, workspace: Workspace, modules: Modules) -> None:
        self._workspace, self._modules = workspace, modules
        self._revision: int | None = None
        #: In the order of their paths.
        self._texts: dict[str, str] = {}
        self._files: dict[str, PythonFile | None] = {}
        self._unparsed: set[str] = set()
        self._classes: ClassIndex | None = None

    def paths(self, words: tuple[str, ...]) -> list[str]:
        self._catch_up()
        texts = self._texts.items()
        return [path for path, text in texts if not words or any(map(text.__contains__, words))]

    def classes(self) -> ClassIndex:
        self._catch_up()
        if self._classes is None:
            self._files |= {path: self._modules.get(path) for path in self._unparsed}
            self._unparsed.clear()
            self._classes = ClassIndex(filter(None, map(self._files.get, self._texts)))
        return self._classes

    def _catch_up(self) -> None:
        workspace, has_new = self._workspace, False
        stale = workspace.paths if self._revision is None else workspace.written[self._revision :]
        self._revision = workspace.revision
        for path in (path for path in stale if path.endswith(".py")):
            if workspace.exists(path) and not self._modules.is_config(path):
                has_new |= path not in self._texts
                self._texts[path] = workspace.text(path) or ""
            elif self._texts.pop(path, None) is None:
                continue
            self._unparsed.add(path)
            self._classes = None
        if has_new:
            self._texts = dict(sorted(self._texts.items()))
