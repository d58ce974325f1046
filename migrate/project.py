"""What is known about a project before any codemod runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path, PurePosixPath

from packaging.version import Version


class Shape(str, Enum):
    CONFIGS = "configs"
    """Configs over stock classes."""
    PLUGIN = "plugin"
    """Code and configs on top of an installed mmdet."""
    FORK = "fork"
    """Ships its own copy of mmdet or mmrotate."""


@dataclass(frozen=True)
class Project:
    root: Path
    shape: Shape
    origin: Version
    """The mmdet release that it was written for; the first of its series if that is unknown."""
    reached: int
    """The series that the whole project is on now: 1, 2 or 3."""
    package_path: str | None = None
    """A fork's package folder, such as `mmdet` or `detection/mmdet`."""
    scope: str = ""
    """The folder or file that the user named; empty for the whole project."""
    evidence: tuple[str, ...] = ()

    @property
    def package(self) -> str | None:
        """The name under which a fork's package is imported."""
        return PurePosixPath(self.package_path).name if self.package_path else None


@dataclass(frozen=True)
class Proofs:
    """What is known about the numbers of the files that `--native` rewrites, by their paths."""

    passed: Mapping[str, str] = field(default_factory=dict)
    """With what was compared."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """With what differed. These are not rewritten."""


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
