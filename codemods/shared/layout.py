"""Where a project's imports start from. Research code often has no `__init__.py` to tell."""

import posixpath
import re
from collections import Counter

from migrate.api import Context, PythonFile

_USES_MMDET = re.compile(r"^[ \t]*(?:from|import) +(?:mmdet|mmcv)\b", re.M)
_CUSTOM_IMPORTS = re.compile(r"custom_imports *=.*?\[(.*?)\]", re.S)


class Layout:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_ending: dict[str, list[str]] = {}
        for path in context.code_paths():
            parts = _stem(path).split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault(".".join(parts[start:]), []).append(path)

    def path_of(self, qualified: str, near: str = "") -> str | None:
        """The file of a module, or of the module that holds a name; the nearest if several fit."""
        for module in (qualified, qualified.rpartition(".")[0]):
            paths = [p for p in self._by_ending.get(module, ()) if self._can_start(p, module)]
            if paths:
                return max(paths, key=lambda path: len(posixpath.commonprefix([path, near])))
        return None

    def imported_by(self, file: PythonFile) -> set[str]:
        """The project's files that `file` imports."""
        names = (name.removesuffix(".*") for _, name in file.imported())
        return {path for name in names if (path := self.path_of(name, file.path))}

    def root(self) -> str:
        """The folder that is on `sys.path` when the project's mmdet code runs."""
        context = self._context
        users = [p for p in context.code_paths() if _USES_MMDET.search(context.read(p) or "")]
        users = [p for p in users if "mmseg" not in (context.read(p) or "")] or users
        wanted = []
        for path in context.matching("*.py"):
            text = context.read(path) or ""
            if context.is_config(path):
                listed = " ".join(_CUSTOM_IMPORTS.findall(text))
                wanted += [(name, path) for name in re.findall(r"[\w.]+", listed)]
            elif path in users:
                wanted += [
                    (name, path) for name in re.findall(r"(?m)^(?:from|import) (\w\S*)", text)
                ]
        votes = Counter(
            _folder_above(found, name)
            for name, path in wanted
            if (found := self.path_of(name, path)) and _stem(found).endswith(name.replace(".", "/"))
        )
        if votes:
            return votes.most_common(1)[0][0]
        folder = posixpath.commonpath([posixpath.dirname(path) for path in users] or [""])
        while folder and context.exists(f"{folder}/__init__.py"):
            folder = posixpath.dirname(folder)
        return folder

    def _can_start(self, path: str, module: str) -> bool:
        """An import does not start in the middle of a package."""
        return not self._context.exists(f"{_folder_above(path, module)}/__init__.py")


def _stem(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")


def _folder_above(path: str, module: str) -> str:
    return _stem(path)[: -len(module)].rstrip("/")


def import_root(context: Context) -> str:
    """Where added packages go: beside those added before, or else beside the project's code."""
    added = context.matching("mmdet_compat/__init__.py", "*/mmdet_compat/__init__.py")
    return posixpath.dirname(posixpath.dirname(added[0])) if added else Layout(context).root()
