"""What a file takes from mmdet, from its carried copy, or from other toolboxes."""

import ast
from collections.abc import Iterator

from migrate.api import PythonFile, dotted

CARRIED = "mmdet2"
"""The package of 2.x modules that `carry-mmdet2` copies into a project."""
LEGACY = "mmdet_legacy"
"""Where `legacy-parts` puts its copies. From then on they count as the project's own."""
OVERLAY = "mmdet_plugin"
"""Where `overlay-package` puts the files that were meant to be copied into mmdet."""
#: Toolboxes that are built on mmcv 1 or mmdet 2.x, and have their own migrations.
OTHER_TOOLBOXES = ("mmseg", "mmdet3d", "mmtrack", "mmocr", "mmpose", "mmrotate", "mmfewshot")


def is_added(path: str) -> bool:
    """Whether a migration wrote this file, and not the project's authors."""
    return not {CARRIED, "mmdet_compat"}.isdisjoint(path.split("/"))


def is_carried(file: PythonFile) -> bool:
    return any(CARRIED in name.split(".") for _, name in file.imported())


def imports_from(file: PythonFile, *packages: str) -> bool:
    prefixes = tuple(f"{package}." for package in packages)
    return any(f"{name}.".startswith(prefixes) for _, name in file.imported())


def other_toolbox(file: PythonFile) -> tuple[ast.alias, str] | None:
    """A backbone that tries to register with several toolboxes still belongs to mmdet."""
    tops = [(alias, name.partition(".")[0]) for alias, name in file.imported()]
    if any(top.startswith("mmdet") for _, top in tops):
        tops = [pair for pair in tops if not file.enclosing(pair[0], ast.Try)]
    return next((pair for pair in tops if pair[1] in OTHER_TOOLBOXES), None)


def mmdet_uses(file: PythonFile, package: str = "mmdet") -> Iterator[tuple[ast.AST, str]]:
    """What a file takes from `package`, by import or as an attribute, under its name in mmdet."""
    uses: list[tuple[ast.AST, str]] = list(file.imported())
    for node in file.nodes(ast.Attribute) if imports_from(file, package) else ():
        if dotted(node) and is_module((name := file.qualified(node) or "").rpartition(".")[0]):
            uses.append((node, name))
    for use, name in uses:
        if f"{name}.".startswith(f"{package}."):
            yield use, "mmdet" + name.removeprefix(package)


def is_module(qualified: str) -> bool:
    """By mmdet's naming: classes and registries have capitals."""
    return qualified.islower()
