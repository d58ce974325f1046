"""What can be read from one version of a project without running it."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path, PurePosixPath

from migrate.config.loader import Loader
from migrate.config.source import ConfigError
from migrate.config.values import Section
from migrate.scan.modules import Modules
from migrate.scan.recogniser import recogniser
from migrate.state import read_state
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

_REGISTERED = re.compile(r"\.register_module\b[^\n]*\n(?:@[^\n]*\n)*class (\w+)")
_NOT_LIBRARY = re.compile(r"(^|/)(tests?|docs?|demos?|tools?|scripts?)/|(^|/)(setup|__main__)\.py$")
_MAIN = re.compile(r"^if __name__", re.M)
_SCRIPT = re.compile(r"^if __name__|^print\b|^\w+ = \w+\.parse_args", re.M)
_TRAINS = re.compile(r"train_detector|Runner|RUNNERS")


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.workspace = Workspace(root, list_files(root))
        self.state = read_state(self.workspace)
        self.project = recogniser().detect(self.workspace, "", self.state, None)
        self._modules = Modules(self.workspace)
        self._loader = Loader(self.workspace.text)

    @cached_property
    def configs(self) -> list[str]:
        return [path for path in self.workspace.matching("*.py") if self._modules.is_config(path)]

    def resolved(self, config: str) -> Section | None:
        """None if only running the config would tell."""
        try:
            return self._loader.load(config).file.resolved
        except ConfigError:
            return None

    @cached_property
    def registered_classes(self) -> dict[str, str]:
        """The classes that configs can name, each with its file."""
        return {name: path for path, text in self._code for name in _REGISTERED.findall(text)}

    @cached_property
    def library(self) -> dict[str, str]:
        """The modules that are there to be imported, each with its file."""
        registering = set(self.registered_classes.values())
        found = {}
        for path, text in self._code:
            name = self._modules.name(path)
            in_package = "." in name or path.endswith("/__init__.py")
            is_script = _SCRIPT.search(text) and path not in registering
            wanted = (in_package or path in registering) and not is_script
            if wanted and all(part.isidentifier() for part in name.split(".")):
                found[name] = path
        return found

    @property
    def import_paths(self) -> list[Path]:
        """The root, and the folder of each package that lies deeper."""
        folders = [self.root]
        for name, path in self.library.items():
            if path in self.registered_classes.values():
                depth = name.count(".") + path.endswith("/__init__.py")
                folders.append((self.root / path).parents[depth])
        if self.project.package_path:
            folders.append((self.root / self.project.package_path).parent)
        return list(dict.fromkeys(folders))

    @property
    def registering_modules(self) -> list[str]:
        """What a script must import for a plugin's classes to be found."""
        files = () if self.project.package_path else set(self.registered_classes.values())
        return [name for name, path in self.library.items() if path in files]

    @cached_property
    def script(self) -> str | None:
        """The project's own training script."""
        paths = self.workspace.matching("train.py", "*/train.py")
        texts = {path: self.workspace.text(path) or "" for path in paths}
        scripts = [p for p in paths if _MAIN.search(texts[p]) and _TRAINS.search(texts[p])]
        return min(scripts, key=lambda p: (p != "tools/train.py", p.count("/"), p), default=None)

    @cached_property
    def _code(self) -> list[tuple[str, str]]:
        paths = set(self.workspace.matching("*.py")).difference(self.configs)
        kept = (path for path in sorted(paths) if not _NOT_LIBRARY.search(path))
        return [(path, self.workspace.text(path) or "") for path in kept]


def relative_config(root: Path, given: Path) -> str | None:
    """A config's path in the project; `given` counts from the current folder or from the root."""
    for location in (given, root / given):
        if location.is_file() and location.resolve().is_relative_to(root):
            return str(PurePosixPath(location.resolve().relative_to(root)))
    return None
