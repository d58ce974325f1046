"""What can be read from one version of a project without running it."""

import ast
import posixpath
from functools import cached_property
from pathlib import Path, PurePosixPath

from codemods.mmdet.config_files import imported_by_config
from codemods.mmdet.release import registrations
from migrate.api import Origin, Project, PythonFile, dotted, last_name
from migrate.config.loader import Loader
from migrate.config.source import ConfigError
from migrate.config.values import Section
from migrate.errors import UsageError
from migrate.scan.modules import Modules
from migrate.scan.outside import take_in_imported
from migrate.scan.recogniser import recogniser
from migrate.state import read_state
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

_NOT_LIBRARY = {"test", "doc", "demo", "tool", "script"}
"""Folders, also in the plural."""
_TRAINERS = ("train_detector", "Runner", "RUNNERS")


class Tree:
    def __init__(self, root: Path, original: "Tree | None" = None) -> None:
        """A copy takes from its `original` what the project is, and the files that are alike."""
        self.root, self._original = root, original
        self.workspace = Workspace(root, list_files(root))
        recogniser().leave_out_other_toolboxes(self.workspace, "")
        self.state = read_state(self.workspace)
        self._modules: Modules = Modules(self.workspace, original._modules if original else None)
        self.project: Project = original.project if original else self._identify()
        self._loader = Loader(self.workspace.text, workspace=self.workspace)

    def _identify(self) -> Project:
        if not (state := self.state):
            return recogniser().detect(self.workspace, "", None, None)
        return Project(self.root, state.shape, state.origin, state.reached, state.package_path)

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
        """The classes and functions that configs can name, each with its file."""
        files = (self._modules.get(path) for path in self._library_paths)
        return {
            name: file.path
            for file in filter(None, files)
            for node in _definitions(file)
            for _, name in registrations(node)
        }

    @property
    def own_classes(self) -> set[str]:
        """A fork also holds upstream's."""
        names, origin = set(self.registered_classes), recogniser().definition_origin
        if not self.project.package_path:
            return names
        return {name for name in names if origin(self.project, name, "") is Origin.OWN}

    @cached_property
    def library(self) -> dict[str, str]:
        """The modules that are there to be imported, each with its file."""
        registering = set(self.registered_classes.values())
        found = {}
        for path in self._library_paths:
            name, file = self._import_name(path), self._modules.get(path)
            in_package = "." in name or path.endswith("/__init__.py")
            wanted = path in registering or (in_package and not (file and _is_script(file)))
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
    def folders_above(self) -> list[Path]:
        """Those of its repository from which it imports. They belong after installed packages."""
        return [self.root.parents[level] for level in self._levels_above]

    @cached_property
    def _levels_above(self) -> list[int]:
        if self._original:  # a copy is in no repository
            return self._original._levels_above
        imports = take_in_imported(Workspace(self.root, list_files(self.root)))
        folders = {one.folder for one in imports if not one.why_left}
        return [level for level, folder in enumerate(self.root.parents) if folder in folders]

    @property
    def registering_modules(self) -> list[str]:
        """What a script must import for a plugin's classes to be found."""
        files = () if self.project.package_path else set(self.registered_classes.values())
        return [name for name, path in self.library.items() if path in files]

    def script_for(self, config: str) -> str | None:
        """The project's own training script; of several, the one that lies nearest the config."""

        def distance(path: str) -> tuple[int, bool, int, str]:
            shared = len(PurePosixPath(posixpath.commonpath([path, config])).parts)
            return -shared, path != "tools/train.py", path.count("/"), path

        for names in (["train.py"], ["main.py", "train_net.py"]):
            paths = self.workspace.matching(*names, *(f"*/{name}" for name in names))
            files = filter(None, map(self._modules.get, paths))
            if scripts := [file.path for file in files if _is_script(file) and _trains(file)]:
                return min(scripts, key=distance)
        return None

    def relative_config(self, given: Path) -> str:
        """Its path in the project; `given` counts from the current folder or from the root."""
        for location in (given, self.root / given):
            if location.is_file() and location.resolve().is_relative_to(self.root):
                if location.suffix not in (".py", ".json", ".yaml", ".yml"):
                    raise UsageError(f"--config: {given} is not a config file")
                return location.resolve().relative_to(self.root).as_posix()
        raise UsageError(f"--config: {given} is not a file in {self.root}")

    def _import_name(self, path: str) -> str:
        """Under a second name, a module would register its classes a second time."""
        name = self._modules.name(path)
        from_root = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        package = from_root.removesuffix(name) + name.partition(".")[0]
        return from_root if package in self._imported_packages else name

    @cached_property
    def _imported_packages(self) -> set[str]:
        files = filter(None, map(self._modules.get, self._library_paths))
        names = {name for file in files for _, name in file.imported()}
        configs = filter(None, map(self._modules.get, self.configs))
        names |= {name for config in configs for name in imported_by_config(config)}
        return {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}

    @cached_property
    def _library_paths(self) -> list[str]:
        paths = map(PurePosixPath, sorted(set(self.workspace.matching("*.py")) - set(self.configs)))
        kept = (p for p in paths if not any(f.removesuffix("s") in _NOT_LIBRARY for f in p.parts))
        return [str(path) for path in kept if path.stem not in ("setup", "__main__")]


def _definitions(file: PythonFile) -> list[ast.ClassDef | ast.FunctionDef]:
    """Also those under `if` or `try`, where shared backbones often register."""
    found: list[ast.ClassDef | ast.FunctionDef] = [*file.nodes(ast.ClassDef)]
    found += file.nodes(ast.FunctionDef)
    return [one for one in found if one.decorator_list and not file.enclosing(one, ast.FunctionDef)]


def _is_script(file: PythonFile) -> bool:
    """Whether it has a main block, or prints or reads the command line when it is imported."""
    for statement in file.tree.body:
        match statement:
            case ast.If(test=ast.Compare(left=left, comparators=[right])):
                if "__name__" in (dotted(left), dotted(right)):
                    return True
            case ast.Expr(value=ast.Call(func=called)) | ast.Assign(value=ast.Call(func=called)):
                if last_name(called) in ("print", "parse_args"):
                    return True
    return False


def _trains(file: PythonFile) -> bool:
    used = [name for _, name in file.imported()]
    used += [last_name(call.func) or "" for call in file.nodes(ast.Call)]
    return any(trainer in name for name in used for trainer in _TRAINERS)
