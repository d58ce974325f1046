"""What the scan has to be told about the toolbox that projects are built on."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

from packaging.version import Version

from migrate.errors import MigrateError
from migrate.project import Project
from migrate.scan.origin import Origin
from migrate.source.python import PythonFile
from migrate.state import State
from migrate.workspace import Workspace

ENTRY_POINT = "mmdet_migrate.toolbox"


class Recogniser(Protocol):
    LIBRARIES: tuple[str, ...]
    """The packages that a migration replaces."""

    def holds_fork(self, folder: Path) -> bool: ...

    def looks_like_config(self, path: str, file: PythonFile | None) -> bool: ...

    def leave_out_other_toolboxes(self, workspace: Workspace, scope: str) -> None: ...

    def detect(
        self, workspace: Workspace, scope: str, state: State | None, given: Version | None
    ) -> Project: ...

    def definition_origin(self, project: Project, name: str, fingerprint: str) -> Origin: ...


def recogniser() -> Recogniser:
    return toolbox_part("recogniser")


@cache
def toolbox_part(name: str) -> Any:
    """The engine imports no knowledge of the toolbox; pyproject.toml says where each part is."""
    for point in entry_points(group=ENTRY_POINT, name=name):
        return point.load()
    raise MigrateError(f"this installation has no '{name}'; install the tool again")
