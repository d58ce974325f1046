"""Folders beside the detection code that are built on another OpenMMLab toolbox.

Their configs look like mmdet's, and would be ruined by its codemods.
"""

import re
from collections import Counter
from pathlib import PurePosixPath

from migrate.errors import UsageError
from migrate.project import is_within
from migrate.workspace import Workspace
from migrate.workspace.files import CONFIG_FOLDERS

_IMPORT = re.compile(
    r"^[ \t]*(?:from|import) +(mmdet|mmrotate|mm(?:seg|cls|pose|action|edit|ocr|gen|flow))\b", re.M
)
_OTHER_MODEL = re.compile(r"""type ?= ?['"](EncoderDecoder|ImageClassifier)['"]""")
_DETECTOR = re.compile(r"\b(bbox|roi|rpn|panoptic|mask)_head\b")


def leave_out_other_toolboxes(workspace: Workspace, scope: str) -> None:
    _leave_out_projects(workspace, scope)
    _leave_out_config_trees(workspace, scope)


def _leave_out_config_trees(workspace: Workspace, scope: str) -> None:
    """Folders with a `_base_` of their own, whose models segment or classify and never detect."""
    for folder in sorted(
        {path.partition("/_base_/")[0] for path in workspace.matching("*/_base_/*")}
    ):
        paths = (path for path in workspace.matching("*.py") if is_within(path, folder))
        text = "".join(workspace.text(path) or "" for path in paths)
        theirs = _OTHER_MODEL.search(text)
        if theirs and not _DETECTOR.search(text) and not is_within(scope, folder):
            workspace.leave_out(folder, f"configs of {theirs[1]} models, which are not mmdet's")


def _leave_out_projects(workspace: Workspace, scope: str) -> None:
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
