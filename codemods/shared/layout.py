"""Where a project's imports start from. Research code often has no `__init__.py` to tell."""

import ast
import posixpath
from collections import Counter

from codemods.mmdet.config_files import imported_by_config
from codemods.mmdet.imports import imports_from, other_toolbox
from migrate.api import Context


def import_root(context: Context) -> str:
    """Where added packages go: the folder that is on `sys.path` when the project's code runs."""
    if added := context.matching("mmdet_compat/__init__.py", "*/mmdet_compat/__init__.py"):
        return posixpath.dirname(posixpath.dirname(added[0]))
    users = [file for file in context.python_files("mm") if imports_from(file, "mmdet", "mmcv")]
    users = [file for file in users if not file.path.startswith("../")]
    users = [file for file in users if not other_toolbox(file)] or users
    wanted = [
        (a.name, file.path) for file in users for s in file.nodes(ast.Import) for a in s.names
    ]
    wanted += [
        (s.module or "", f.path) for f in users for s in f.nodes(ast.ImportFrom) if not s.level
    ]
    for path in filter(context.is_config, context.matching("*.py")):
        if "custom_imports" in (context.read(path) or "") and (config := context.python(path)):
            wanted += [(name, path) for name in imported_by_config(config)]
    votes = Counter(
        found.path.removesuffix(".py").removesuffix("/__init__")[: -len(name)].rstrip("/")
        for name, path in wanted
        if (found := context.classes.module(name, path)) and found.name.partition(".")[0] != "mmcv"
        if not found.path.startswith("../")
    )
    if votes:
        return votes.most_common(1)[0][0]
    folder = posixpath.commonpath([posixpath.dirname(file.path) for file in users] or [""])
    while folder and context.exists(f"{folder}/__init__.py"):
        folder = posixpath.dirname(folder)
    return folder
