"""Writing the carried package, and pointing imports at it."""

import ast
import posixpath

from codemods.mmdet.imports import CARRIED
from codemods.mmdet.release import Release
from codemods.mmdet.upstream import LICENSE
from codemods.to_3.carry.needed_modules import NeededModules
from migrate.api import Context, PythonFile

_HEADER = '''"""What this project uses of mmdet {version}, ported to mmengine and mmcv 2.

Copyright (c) OpenMMLab, under the Apache License 2.0. Changed by
mmdet-migrate: unused modules are left out, and imports and calls follow the
new libraries. This is 2.x code.
"""

__version__ = '{version}'
short_version = __version__
'''
MASKS = "mmdet/core/mask/structures.py"
SHARED_MASKS = '''"""The masks in a batch are mmdet 3's, so `isinstance` has to mean those."""
from mmdet.structures.mask.structures import *  # noqa: F401,F403
'''


def carried_version(context: Context) -> str | None:
    """The release that an earlier step or run has carried from, if any has."""
    paths = context.matching(f"{CARRIED}/__init__.py", f"*/{CARRIED}/__init__.py")
    top = context.python(paths[0]) if paths else None
    for statement in top.tree.body if top else ():
        match statement:
            case ast.Assign([ast.Name("__version__")], ast.Constant(str(version))):
                return version
    return None


def write_package(context: Context, needed: NeededModules, folder: str, name: str) -> int:
    """Add what the package lacks, keeping its owner's edits. Returns the number of lines added."""
    release = needed.release
    sources = {"mmdet/__init__.py": _HEADER.format(version=release.version), **needed.sources()}
    if LICENSE in release.sources:
        sources[f"mmdet/{LICENSE}"] = release.sources[LICENSE]
    lines = 0
    for source, text in sources.items():
        path = posixpath.join(folder, source.removeprefix("mmdet/"))
        is_index = source.endswith("/__init__.py") and source != "mmdet/__init__.py"
        if not context.exists(path) or is_index:
            lines += 0 if context.exists(path) or source.endswith(LICENSE) else text.count("\n")
            context.write(path, text)
            if path.endswith(".py"):
                context.edit(path, lambda file: repoint(file, name))
    return lines


def repoint(file: PythonFile, package: str, staying: tuple[str, ...] = ()) -> None:
    """Make a file import from the carried package what it imported from mmdet."""
    for statement in file.nodes(ast.ImportFrom):
        module = statement.module or ""
        if not statement.level and _is_mmdet(module) and not module.startswith(staying):
            code = file.code(statement).replace("mmdet", package, 1)
            if statement.names[0].lineno == statement.lineno:  # later lines align with the bracket
                code = code.replace("\n", "\n" + " " * (len(package) - len("mmdet")))
            file.replace(statement, code)
    for plain in file.nodes(ast.Import):
        for alias in plain.names:
            if not _is_mmdet(alias.name):
                continue
            new = alias.name.replace("mmdet", package, 1)
            rebinding = f"{package} as mmdet"
            if alias.asname:
                file.replace(alias, f"{new} as {alias.asname}")
            else:
                file.replace(alias, rebinding if new == package else f"{new}, {rebinding}")


def skip_detours(file: PythonFile, release: Release) -> None:
    """`from a_head import reduce_mean` would carry a head that only happens to import it."""
    for alias, name in file.imported():
        chain = release.import_chain(name) if _is_mmdet(name) else []
        is_detour = len(chain) > 1 and not release.is_package(name.rpartition(".")[0])
        if is_detour and isinstance(file.statement(alias), ast.ImportFrom) and _is_mmdet(chain[1]):
            file.move_import(alias, chain[1])


def _is_mmdet(module: str) -> bool:
    return module.partition(".")[0] == "mmdet"
