"""Which mmdet a project was written for, and what shape it has."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from packaging.version import Version

from codemods.mmdet.config_files import entries
from codemods.mmdet.series import code_series, config_series
from migrate.api import PythonFile
from migrate.config.data_files import data_configs
from migrate.errors import UsageError
from migrate.project import Project, Shape, is_within
from migrate.scan.modules import Modules
from migrate.state import STATE_FILE, State
from migrate.versions import series
from migrate.workspace import Workspace

FORK_PACKAGES = ("mmdet", "mmrotate")
LIBRARIES = ("mmcv", *FORK_PACKAGES)
_RELEASE = r"([0-3]\.\d+(?:\.\d+)?(?:rc\d+)?)"
#: For notebooks, and for Python that does not parse.
_IMPORT_IN_TEXT = re.compile(r"""(?:^|")\s*(?:from|import) (?:mmdet|mmrotate|mmcv)\b""", re.M)
_PIN = re.compile(rf"\bmmdet *(?:==|>=|~=) *{_RELEASE}")
_MENTION = re.compile(rf"\bmmdet(?:ection)?(?:/tree/|[ :=>]+(?:version )?)v?{_RELEASE}", re.I)
_GUARDS = ("mmdet_minimum_version", "mmdet_min_version")


def holds_fork(folder: Path) -> bool:
    return any((folder / name / "models").is_dir() for name in FORK_PACKAGES)


def detect(workspace: Workspace, scope: str, state: State | None, given: Version | None) -> Project:
    package_path = _fork_package(workspace)
    configs, code = _configs_and_code(workspace)
    is_known = package_path or (state and not scope) or data_configs(workspace, scope)
    if not is_known and not any(is_within(path, scope) for path in [*configs, *code]):
        raise UsageError(_nothing_here(workspace, scope))

    if package_path:
        shape, why = Shape.FORK, f"it ships its own {package_path}/"
    elif code:
        shape, why = Shape.PLUGIN, f"{_some(code)} mmdet or mmcv, and it ships no copy of them"
    else:
        shape, why = Shape.CONFIGS, f"{len(configs)} config(s), and no code that imports mmdet"

    if given:
        origin, source = given, "given with --from"
    elif state:
        origin, source = state.origin, f"recorded in {STATE_FILE}"
    else:
        origin, source = _origin(workspace, package_path, configs, code)
    if state:
        # Support modules that a migration added must not change what the project is.
        shape, package_path = state.shape, state.package_path
        why = f"recorded in {STATE_FILE}"
    reached = state.reached if state else series(origin)
    evidence = (f"version {origin}: {source}", f"shape {shape.value}: {why}")
    return Project(workspace.root, shape, origin, reached, package_path, scope, evidence)


def _some(paths: list[str]) -> str:
    others = len(paths) - 1
    return f"{paths[0]} and {others} more file(s) import" if others else f"{paths[0]} imports"


def _nothing_here(workspace: Workspace, scope: str) -> str:
    passed = "".join(f"\n  not entered: {p} ({why})" for p, why in workspace.not_entered.items())
    unread = "".join(f"\n  not read: {p} ({why})" for p, why in workspace.unreadable.items())
    return (
        f"no mmdet project in {workspace.root / scope}: found no mmdet/ package, "
        f"no mmdet config, and no code that imports mmdet or mmcv{passed}{unread}"
    )


def _fork_package(workspace: Workspace) -> str | None:
    packages = {path.removesuffix("/__init__.py") for path in workspace.matching("*/__init__.py")}
    for folder in sorted(packages, key=lambda path: (path.count("/"), path)):
        parts = {name for name in ("models", "apis", "core") if f"{folder}/{name}" in packages}
        if PurePosixPath(folder).name in FORK_PACKAGES and "models" in parts:
            return folder
        # A fork under another name has mmdet's skeleton and imports nothing from mmdet.
        base_detector = Modules(workspace).get(f"{folder}/models/detectors/base.py")
        if len(parts) == 3 and base_detector and not _imports(base_detector, *FORK_PACKAGES):
            return folder
    return None


def _imports(file: PythonFile, *packages: str) -> bool:
    return any(name.partition(".")[0] in packages for _, name in file.imported())


def _configs_and_code(workspace: Workspace) -> tuple[list[str], list[str]]:
    configs, code, modules = [], [], Modules(workspace)
    for path in workspace.matching("*.py", "*.ipynb"):
        if modules.is_config(path):
            configs.append(path)
        elif file := modules.get(path) if path.endswith(".py") else None:
            code += [path] if _imports(file, *LIBRARIES) else []
        elif _IMPORT_IN_TEXT.search(workspace.text(path) or ""):
            code.append(path)
    return configs, code


def _origin(
    workspace: Workspace, package_path: str | None, configs: list[str], code: list[str]
) -> tuple[Version, str]:
    is_mmrotate = bool(package_path) and PurePosixPath(package_path or "").name == "mmrotate"
    if package_path and not is_mmrotate:
        return _fork_origin(workspace, package_path)
    declared = list(_declared_releases(workspace))
    by_content = _series_by_content(workspace, configs, code)
    for release, where in declared:
        if not by_content or series(release) == by_content[0]:
            return release, where
    number, why = by_content or (2, "nothing names a release, so 2.x is assumed")
    return Version(f"{number}.0"), f"{why}; the release within {number}.x is not stated"


def _fork_origin(workspace: Workspace, package: str) -> tuple[Version, str]:
    """A fork may have renumbered itself, so its layout decides the series."""
    if workspace.matching(f"{package}/structures/*") and workspace.exists(f"{package}/registry.py"):
        number, why = 3, f"{package}/registry.py and {package}/structures/ exist"
    elif workspace.matching(f"{package}/models/dense_heads/*", f"{package}/models/roi_heads/*"):
        number, why = 2, f"{package}/models/ has dense_heads/ or roi_heads/"
    else:
        number, why = 1, f"{package}/models/ has neither dense_heads/ nor roi_heads/"
    setup = PurePosixPath(package).with_name("setup.py").as_posix()
    for path in (setup, f"{package}/VERSION", f"{package}/version.py"):
        stated = _constants(workspace, path)
        if path.endswith("VERSION"):
            text, line = workspace.text(path) or "", 1
        elif "MAJOR" in stated and "MINOR" in stated:
            text, line = f"{stated['MAJOR'][0]}.{stated['MINOR'][0]}", stated["MAJOR"][1]
        else:
            text, line = stated.get("__version__") or stated.get("short_version") or ("", 1)
        match = re.match(_RELEASE, text)
        if match and series(release := Version(match[1])) == number:
            return release, f"{path}:{line} says so, and {why}"
    return Version(f"{number}.0"), why


def _constants(workspace: Workspace, path: str) -> dict[str, tuple[str, int]]:
    file = Modules(workspace).get(path) if path.endswith(".py") else None
    found = entries(file) if file else []
    return {k: (str(v.value), line) for k, v, line in found if isinstance(v, ast.Constant)}


def _declared_releases(workspace: Workspace) -> Iterator[tuple[Version, str]]:
    places = ("*requirements*", "*setup.*", "*.toml", "*.y*ml", "*Dockerfile*", "*.md")
    paths = sorted(workspace.matching(*places), key=lambda path: path.endswith(".md"))
    yield from _found_in_text(workspace, paths, _PIN, "pins")
    for path in workspace.matching("*/__init__.py"):
        for name, (text, line) in _constants(workspace, path).items():
            if name in _GUARDS and (match := re.match(_RELEASE, text)):
                yield Version(match[1]), f"{path}:{line} guards it"
    yield from _found_in_text(workspace, paths, _MENTION, "names")


def _found_in_text(
    workspace: Workspace, paths: list[str], pattern: re.Pattern[str], verb: str
) -> Iterator[tuple[Version, str]]:
    for path in paths:
        lines = list(enumerate((workspace.text(path) or "").split("\n"), 1))
        if path.endswith(".py"):  # only its strings count, and no docstring
            file = Modules(workspace).get(path)
            strings = file.nodes(ast.Constant) if file else []
            lines = [
                (one.lineno, str(one.value))
                for one in strings
                if file and not isinstance(file.parent(one), ast.Expr)
            ]
        for line, text in lines:
            for match in pattern.finditer(text):
                yield Version(match[1]), f"{path}:{line} {verb} it"


def _series_by_content(
    workspace: Workspace, configs: list[str], code: list[str]
) -> tuple[int, str] | None:
    found: dict[int, list[str]] = {}
    modules = Modules(workspace)
    for paths, spelled in ((configs, config_series), (code, code_series)):
        for path in paths:
            file = modules.get(path) if path.endswith(".py") else None
            if file and (sign := spelled(file)):
                number, line, spelling = sign
                found.setdefault(number, []).append(f"`{spelling}` in {path}:{line}")
    if not found:
        return None
    oldest = min(found)
    signs = found[oldest]
    return oldest, f"{len(signs)} file(s) are spelled as in {oldest}.x, such as {signs[0]}"
