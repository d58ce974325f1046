"""The small file, committed by users, that records how far a project has been migrated."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from packaging.version import Version

from migrate.errors import MigrateError
from migrate.project import Project, Shape
from migrate.versions import STACKS
from migrate.workspace import Workspace

STATE_FILE = ".mmdet-migrate.json"
FORMAT = 1


@dataclass(frozen=True)
class PartialRun:
    """A run with `--only` or `--skip`, which the next run continues."""

    codemods: tuple[str, ...]
    scope: str
    target: int


@dataclass(frozen=True)
class State:
    origin: Version
    shape: Shape
    package_path: str | None
    reached: int
    stack: str = "official"
    done: dict[str, list[str]] = field(default_factory=dict)
    """For each codemod whose work cannot be recognised afterwards: the parts it has been over."""
    stock: tuple[str, ...] = ()
    """Until the last hop: fingerprints of upstream's definitions that only codemods have edited."""
    partial: PartialRun | None = None

    def parts_done_by(self, codemod: str) -> list[str]:
        return self.done.get(codemod, [])

    def after(
        self, project: Project, reached: int | None, stack: str, once: Iterable[str]
    ) -> State:
        done = self.done | {
            name: sorted({*self.parts_done_by(name), project.scope}) for name in once
        }
        reached = reached or self.reached
        return State(project.origin, project.shape, project.package_path, reached, stack, done)

    def dump(self) -> str:
        content = {
            "format": FORMAT,
            "origin": str(self.origin),
            "shape": self.shape.value,
            "package": self.package_path,
            "reached": self.reached,
            "stack": self.stack,
            "done": dict(sorted(self.done.items())),
        }
        stock = {"stock": " ".join(self.stock)} if self.stock else {}
        partial = {"partial": asdict(self.partial)} if self.partial else {}
        return json.dumps(content | stock | partial, indent=2) + "\n"


def read_state(workspace: Workspace) -> State | None:
    if not workspace.exists(STATE_FILE):
        return None
    location = workspace.root / STATE_FILE
    try:
        content = json.loads(workspace.text(STATE_FILE) or "")
        if content["format"] > FORMAT:
            raise MigrateError(f"{location} was written by a newer mmdet-migrate; upgrade the tool")
        if content["stack"] not in STACKS:
            raise ValueError(f"unknown stack {content['stack']!r}")
        return State(
            Version(content["origin"]),
            Shape(content["shape"]),
            content["package"] and str(content["package"]),
            int(content["reached"]),
            content["stack"],
            {name: list(map(str, parts)) for name, parts in content["done"].items()},
            tuple(content.get("stock", "").split()),
            _partial_run(**content["partial"]) if "partial" in content else None,
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise MigrateError(
            f"{location} is damaged ({error!r}); restore it from version control"
        ) from None


def _partial_run(codemods: list[str], scope: str, target: int) -> PartialRun:
    return PartialRun(tuple(map(str, codemods)), str(scope), int(target))
