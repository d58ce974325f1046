"""The request for an extraction and its result, and writing that result."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from migrate.errors import UsageError
from migrate.interpreter import Interpreter
from migrate.plan import Plan
from migrate.planner import Options


@dataclass(frozen=True)
class Request:
    fork: Path
    out: Path
    options: Options
    configs: tuple[Path, ...] = ()
    native: bool = False
    python: Interpreter | None = None
    old_python: Interpreter | None = None


@dataclass(frozen=True)
class Difference:
    """One class or function in which the fork is not its release."""

    kind: Literal["new", "edited", "copied"]
    name: str
    path: str
    line: int
    detail: str
    place: str | None
    """Its file in the plugin; None if it stays behind."""


@dataclass(frozen=True)
class Extraction:
    fork: Path
    package: str
    plan: Plan
    """It creates every file of the plugin."""
    differences: tuple[Difference, ...]
    configs: tuple[str, ...]
    other_configs: int
    lines: int
    """Of Python, besides configs."""


def refuse_if_in_use(out: Path) -> None:
    if not out.parent.is_dir():
        raise UsageError(f"the folder {out.parent} does not exist")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} exists, and is not an empty folder")


def write_extraction(extraction: Extraction) -> None:
    """All of it, or nothing."""
    out = extraction.plan.project.root
    refuse_if_in_use(out)
    staging = Path(tempfile.mkdtemp(prefix=".migrate-", dir=out.parent))
    try:
        for edit in extraction.plan.edits:
            path = staging / "plugin" / edit.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(edit.new or b"")
        (staging / "plugin").replace(out)
    finally:
        shutil.rmtree(staging)
