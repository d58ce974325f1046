"""Folders beside the detection code that are built on another OpenMMLab toolbox.

Their configs look like mmdet's, and would be ruined by its codemods.
"""

import re
from collections import Counter
from pathlib import PurePosixPath

from migrate.errors import UsageError
from migrate.project.files import CONFIG_FOLDERS
from migrate.project.model import is_within
from migrate.workspace import Workspace

_IMPORT = re.compile(
    r"^[ \t]*(?:from|import) +(mmdet|mmrotate|mm(?:seg|cls|pose|action|edit|ocr|gen|flow))\b", re.M
)


def leave_out_other_toolboxes(workspace: Workspace, scope: str) -> None:
    paths = workspace.matching("*.py")
    imports = {path: set(_IMPORT.findall(workspace.text(path) or "")) for path in paths}
    with_configs = {
        str(folder.parent)
        for path in paths
        for folder in PurePosixPath(path).parents
        if folder.name in CONFIG_FOLDERS
    }
    for folder in ["", *sorted(with_configs - {"."})]:
        counts = Counter(
            name for path in paths if is_within(path, folder) for name in imports[path]
        )
        ours = counts.pop("mmdet", 0) + counts.pop("mmrotate", 0)
        toolbox, theirs = counts.most_common(1)[0] if counts else ("", 0)
        # A backbone that serves both toolboxes imports both.
        if theirs > ours and not is_within(scope, folder):
            workspace.leave_out(folder, f"built on {toolbox}")
        elif theirs and not ours:
            raise UsageError(
                f"no mmdet project in {workspace.root / scope}: it is built on {toolbox}"
            )
