"""Folders beside the detection code that hold mmcv, or are built on another OpenMMLab toolbox.

Their configs look like mmdet's, and would be ruined by its codemods.
"""

from collections import Counter
from pathlib import PurePosixPath

from codemods.mmdet.config_files import entries, stated_types
from codemods.mmdet.imports import CARRIED
from migrate.errors import UsageError
from migrate.project import is_within
from migrate.scan.modules import Modules
from migrate.workspace import Workspace
from migrate.workspace.files import CONFIG_FOLDERS

_OURS = {"mmdet", "mmrotate", CARRIED}
_THEIRS = {"mmseg", "mmcls", "mmpose", "mmaction", "mmedit", "mmocr", "mmgen", "mmflow"}
_OTHER_MODELS = {"EncoderDecoder", "ImageClassifier"}
_DETECTOR_PARTS = {"bbox_head", "roi_head", "rpn_head", "panoptic_head", "mask_head"}


def leave_out_other_toolboxes(workspace: Workspace, scope: str) -> None:
    _leave_out_mmcv(workspace)
    _leave_out_projects(workspace, scope)
    _leave_out_config_trees(workspace, scope)


def _may_name(workspace: Workspace, paths: list[str], names: set[str]) -> bool:
    return any(name in (workspace.text(path) or "") for path in paths for name in names)


def _leave_out_mmcv(workspace: Workspace) -> None:
    """A whole checkout goes with its tests, requirements and docs."""
    for runner in workspace.matching("mmcv/runner/__init__.py", "*/mmcv/runner/__init__.py"):
        package = PurePosixPath(runner).parents[1]
        if workspace.exists(str(package.with_name("__init__.py"))):
            continue  # part of the project's own package, under a longer name
        tops = list(filter(workspace.exists, [f"{package}/__init__.py"]))
        is_checkout = package.parent.name.lower().startswith("mmcv")
        workspace.leave_out(str(package.parent if is_checkout else package), "a copy of mmcv")
        for top in tops:  # `vendored-mmcv` renames it
            workspace.take_in(top)


def _leave_out_config_trees(workspace: Workspace, scope: str) -> None:
    """Folders with a `_base_` of their own, whose models segment or classify and never detect."""
    for folder in sorted(
        {path.partition("/_base_/")[0] for path in workspace.matching("*/_base_/*")}
    ):
        paths = [path for path in workspace.matching("*.py") if is_within(path, folder)]
        if not _may_name(workspace, paths, _OTHER_MODELS):
            continue
        files = list(filter(None, map(Modules(workspace).get, paths)))
        if any(key in _DETECTOR_PARTS for file in files for key, _, _ in entries(file)):
            continue
        theirs = _OTHER_MODELS.intersection(name for file in files for name in stated_types(file))
        if theirs and not is_within(scope, folder):
            workspace.leave_out(folder, f"configs of {min(theirs)} models, which are not mmdet's")


def _leave_out_projects(workspace: Workspace, scope: str) -> None:
    paths = workspace.matching("*.py")
    if not _may_name(workspace, paths, _THEIRS):
        return
    imports = {
        file.path: {name.partition(".")[0] for _, name in file.imported()} & (_OURS | _THEIRS)
        for file in filter(None, map(Modules(workspace).get, paths))
    }
    with_configs = {
        str(folder.parent)
        for path in paths
        for folder in PurePosixPath(path).parents
        if folder.name in CONFIG_FOLDERS
    }
    for folder in ["", *sorted(with_configs - {"."})]:
        counts = Counter(
            name for path in imports if is_within(path, folder) for name in imports[path]
        )
        ours = sum(counts.pop(name, 0) for name in _OURS)
        toolbox, theirs = counts.most_common(1)[0] if counts else ("", 0)
        # A backbone that serves both toolboxes imports both.
        if theirs > ours and not is_within(scope, folder):
            workspace.leave_out(folder, f"built on {toolbox}")
        elif theirs and not ours:
            raise UsageError(
                f"no mmdet project in {workspace.root / scope}: it is built on {toolbox}"
            )
