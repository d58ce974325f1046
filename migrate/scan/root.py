"""From the path that the user named to the project around it."""

from pathlib import Path

from migrate.errors import UsageError
from migrate.scan.recogniser import recogniser
from migrate.state import STATE_FILE
from migrate.workspace.files import CONFIG_FOLDERS


def locate(path: Path) -> tuple[Path, str]:
    """The project's root, and the part of it that `path` names (empty for all of it)."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    path = path.resolve()
    root = _find_root(path if path.is_dir() else path.parent)
    return root, "" if root == path else path.relative_to(root).as_posix()


def _find_root(start: Path) -> Path:
    candidates = []
    for folder in (start, *start.parents):
        candidates.append(folder)
        if (folder / ".git").exists():
            break
    in_repository = (candidates[-1] / ".git").exists()
    for folder in candidates:
        if (folder / STATE_FILE).is_file() or recogniser().holds_fork(folder):
            return folder
        # Outside a repository, an unrelated `configs` high above must not claim the path.
        near = in_repository or folder == start
        for name in CONFIG_FOLDERS:
            if (folder / name).is_dir() and (near or folder / name in candidates):
                return folder
        if near and (folder / "setup.py").is_file() and not (folder / "__init__.py").exists():
            return folder
    return start
