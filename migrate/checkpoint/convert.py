"""Check the arguments, have the user's interpreter convert, and put the result in place."""

import tempfile
from pathlib import Path
from typing import Any

from packaging.version import Version

from migrate.checkpoint.codemod import CheckpointCodemod
from migrate.errors import UsageError
from migrate.interpreter import Interpreter
from migrate.project import Shape
from migrate.registry import load_codemods
from migrate.scan.recogniser import toolbox_part
from migrate.scan.root import locate
from migrate.state import STATE_FILE, read_state
from migrate.versions import parse_version
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

WORKER = Path(__file__).with_name("worker") / "main.py"
LIMIT_SECONDS = 1800


def convert_checkpoint(
    old: Path,
    new: Path,
    config: Path,
    interpreter: Interpreter,
    *,
    release: Version | None = None,
    unpickle: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write `new`, whole or not at all, and return the record of what was done."""
    _check_destination(old, new, config, overwrite)
    root, _ = locate(config)
    _refuse_fork(root)
    request = {
        "old": str(old.absolute()),
        "config": str(config.absolute()),
        "release": release and f"{release.major}.{release.minor}",
        "unpickle": unpickle,
        "rules": installed_rules(),
        "stock": toolbox_part("checkpoints").__file__,
    }
    with tempfile.TemporaryDirectory(prefix=".migrate-", dir=new.absolute().parent) as folder:
        draft = Path(folder) / "converted.pth"
        record = interpreter.call(
            WORKER,
            request | {"new": str(draft)},
            limit=LIMIT_SECONDS,
            cwd=root,
            import_paths=_import_paths(root, config),
        )
        draft.replace(new)
    return record


def _check_destination(old: Path, new: Path, config: Path, overwrite: bool) -> None:
    if not new.absolute().parent.is_dir():
        raise UsageError(f"the folder {new.parent} does not exist")
    if not new.exists():
        return
    if not new.is_file():
        raise UsageError(f"{new} is not a plain file; name another")
    if new.samefile(old) or new.samefile(config):
        raise UsageError(f"{new} is an input, which is never overwritten; name another file")
    if not overwrite:
        raise UsageError(f"{new} exists; name another file, or add --overwrite")


def _refuse_fork(root: Path) -> None:
    state = (root / STATE_FILE).is_file() and read_state(Workspace(root, list_files(root)))
    if state and state.shape is Shape.FORK:
        raise UsageError(
            f"{root} is a fork, which loads its old checkpoints as they are. To move to stock "
            "mmdet instead, copy the old config out alone and upgrade that copy"
        )


def _import_paths(root: Path, config: Path) -> list[Path]:
    """Where `custom_imports` may lie: the root, and the folders from there to the config."""
    return [folder for folder in config.resolve().parents if folder.is_relative_to(root)][::-1]


def installed_rules() -> list[dict[str, Any]]:
    found = [one for one in load_codemods() if isinstance(one, CheckpointCodemod)]
    return [
        {"release": [release.major, release.minor], "path": str(codemod.rules)}
        for codemod in sorted(found, key=lambda codemod: parse_version(codemod.version))
        for release in [parse_version(codemod.version)]
    ]
