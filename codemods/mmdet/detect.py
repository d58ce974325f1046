"""Which mmdet a project was written for, and what shape it has."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from packaging.version import Version

from codemods.mmdet.config_files import looks_like_config
from migrate.errors import UsageError
from migrate.project import Project, Shape, is_within
from migrate.state import STATE_FILE, State
from migrate.versions import series
from migrate.workspace import Workspace

FORK_PACKAGES = ("mmdet", "mmrotate")
_RELEASE = r"([0-3]\.\d+(?:\.\d+)?(?:rc\d+)?)"
_IMPORTS_MMDET = re.compile(r"^[ \t]*(?:from|import) +(?:mmdet|mmrotate)\b", re.M)
_IMPORTS_MMCV = re.compile(r"^[ \t]*(?:from|import) +mmcv\b", re.M)
_OWN_VERSION = re.compile(rf"""^(?:(?:__version__|short_version) *= *['"])?{_RELEASE}""", re.M)
_SETUP_VERSION = re.compile(r"^MAJOR *= *(\d)\s+MINOR *= *(\d+)", re.M)
_PINS = {
    "pins": re.compile(rf"\bmmdet *(?:==|>=|~=) *{_RELEASE}"),
    "guards": re.compile(rf"""mmdet_min(?:imum)?_version *= *['"]{_RELEASE}"""),
    "names": re.compile(rf"\bmmdet(?:ection)?(?:/tree/|[ :=>]+(?:version )?)v?{_RELEASE}", re.I),
}
# Spellings that only one series has, oldest first: the oldest one present sets where to start.
_CONFIG_SIGNS = {
    1: r"\b(?:anchor_(?:scales|ratios|strides)|with_crowd) ?=|\bSharedFCBBoxHead\b"
    r"|\b(?:FCOS|Fovea|RepPoints)Head\b(?=[\s\S]*\bimgs_per_gpu\b)",
    2: r"\b(?:(?:samples|imgs)_per_gpu|lr_config|optimizer_config|img_norm_cfg|checkpoint_config"
    r"|log_config|total_epochs|data|evaluation|runner|optimizer) ?= ?(?:dict|\{|\d)",
    3: r"^(?:train_dataloader|optim_wrapper|param_scheduler|default_hooks) =|data_preprocessor",
}
_CODE_SIGNS = {
    1: r"mmdet\.models\.(?:registry|anchor_heads|bbox_heads|mask_heads)|mmdet\.datasets\.registry",
    2: r"mmcv\.(?:runner|parallel)|mmdet\.core\b|mmdet\.(?:models|datasets)\.builder|mmcv\.Config"
    r"|from mmcv import .*Config|show_result|\.CLASSES\b|build_detector",
    3: r"^[ \t]*(?:from|import) +(?:mmengine|mmdet\.registry|mmdet\.structures)",
}


def holds_fork(folder: Path) -> bool:
    return any((folder / name / "models").is_dir() for name in FORK_PACKAGES)


def detect(workspace: Workspace, scope: str, state: State | None, given: Version | None) -> Project:
    package_path = _fork_package(workspace)
    configs, code = _configs_and_code(workspace)
    if not package_path and not any(is_within(path, scope) for path in [*configs, *code]):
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
        base_detector = workspace.text(f"{folder}/models/detectors/base.py")
        if len(parts) == 3 and base_detector and not _IMPORTS_MMDET.search(base_detector):
            return folder
    return None


def _configs_and_code(workspace: Workspace) -> tuple[list[str], list[str]]:
    configs, code = [], []
    for path in workspace.matching("*.py", "*.ipynb"):
        text = workspace.text(path) or ""
        if path.endswith(".ipynb"):
            code += [path] if re.search(r'"\s*(?:from|import) mmdet\b', text) else []
        elif looks_like_config(path, text):
            configs.append(path)
        elif _IMPORTS_MMDET.search(text) or _IMPORTS_MMCV.search(text):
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
        pattern = _SETUP_VERSION if path == setup else _OWN_VERSION
        match = pattern.search(workspace.text(path) or "")
        if match and series(release := Version(".".join(match.groups()))) == number:
            return release, f"{path}:{_line(match)} says so, and {why}"
    return Version(f"{number}.0"), why


def _declared_releases(workspace: Workspace) -> Iterator[tuple[Version, str]]:
    places = ("*requirements*", "*setup.*", "*.toml", "*.y*ml", "*Dockerfile*", "*/__init__.py")
    paths = sorted(workspace.matching(*places, "*.md"), key=lambda path: path.endswith(".md"))
    for verb, pattern in _PINS.items():
        for path in paths:
            for match in pattern.finditer(workspace.text(path) or ""):
                yield Version(match[1]), f"{path}:{_line(match)} {verb} it"


def _series_by_content(
    workspace: Workspace, configs: list[str], code: list[str]
) -> tuple[int, str] | None:
    counts: Counter[int] = Counter()
    first: dict[int, str] = {}
    for paths, signs in ((configs, _CONFIG_SIGNS), (code, _CODE_SIGNS)):
        for path in paths:
            text = workspace.text(path) or ""
            found = {n: m for n, sign in signs.items() if (m := re.search(sign, text, re.M))}
            if found:
                # 3.x configs still say `optimizer=dict(`, inside `optim_wrapper`.
                number = 3 if 3 in found and signs is _CONFIG_SIGNS else min(found)
                counts[number] += 1
                match = found[number]
                first.setdefault(number, f"`{match[0].strip()}` in {path}:{_line(match)}")
    if not counts:
        return None
    oldest = min(counts)
    return oldest, f"{counts[oldest]} file(s) are spelled as in {oldest}.x, such as {first[oldest]}"


def _line(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1
