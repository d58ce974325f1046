"""What the user asks of `migrate env`, and what the toolbox answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Request:
    path: Path
    old: bool = False
    torch: str | None = None
    cpu: bool = False
    wheels: str | None = None


@dataclass(frozen=True)
class Recipe:
    title: str
    pythons: tuple[str, ...]
    """The first that the machine has is used; if it has none, the first is downloaded."""
    stack: list[str]
    own: list[str]
    """The project's requirements. Their versions give way where they cannot be had."""
    uv_options: list[str]
    superseded: list[str]
    """Packages that others ask for, but whose files one in `stack` provides."""
    import_paths: list[Path]
    """Folders of the project that the environment can import from."""
    probe: Path
    probe_request: dict[str, Any]
    """The probe runs in the new environment, and answers with a sentence on what worked."""
    notes: list[str]
