"""What a migration would do, as plain data. Every report and `apply` consume the same plan."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

from migrate.errors import ExitStatus
from migrate.project import Project


class Safety(str, Enum):
    SAFE = "safe"
    """Done, and behaviour is kept."""
    REVIEW = "review"
    """Done or left alone on a judgement that the owner should check."""
    MANUAL = "manual"
    """Not done: a person has to."""


@dataclass(frozen=True)
class Finding:
    """`line` counts in the migrated file, `old_line` in the file as it was read."""

    codemod: str
    safety: Safety
    path: str
    line: int
    message: str
    fix: str
    old_line: int | None = None


@dataclass(frozen=True)
class Revision:
    """A file as one step of the run left it. A step is one codemod, or several for configs."""

    step: int
    codemods: tuple[str, ...]
    text: str | None


@dataclass(frozen=True)
class FileEdit:
    """`old` is None for a new file, `new` for a deleted one."""

    path: str
    old: bytes | None
    new: bytes | None
    codemods: tuple[str, ...]
    is_config: bool = False
    encoding: str = "utf-8"
    revisions: tuple[Revision, ...] = field(default=(), compare=False, repr=False)
    """The way from `old` to `new`."""

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "modify"


@dataclass(frozen=True)
class ConfigChange:
    """One difference between resolved configs, with all the configs that share it."""

    kind: Literal["added", "removed", "changed", "moved"]
    old_key: str | None
    new_key: str | None
    old: str | None
    new: str | None
    codemod: str
    behaviour: bool
    configs: tuple[str, ...]


@dataclass(frozen=True)
class ScheduleChange:
    """The learning-rate settings before and after, with all the configs that share them."""

    old: dict[str, Any]
    new: dict[str, Any]
    configs: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    """Something to know or to do after the migration."""

    text: str
    commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reason:
    """What a codemod does, and why."""

    summary: str
    why: str = ""
    safety: Safety = Safety.SAFE
    hop: int | None = None


@dataclass(frozen=True)
class Plan:
    project: Project
    target: int
    stack: str
    outcome: str
    edits: tuple[FileEdit, ...]
    findings: tuple[Finding, ...]
    config_changes: tuple[ConfigChange, ...]
    schedules: tuple[ScheduleChange, ...]
    advice: tuple[Advice, ...]
    not_entered: dict[str, str]
    """Folders and links that were passed over, with the reason."""
    read_hashes: dict[str, str]
    failed: bool = False
    """A codemod crashed on some file; a finding names it."""
    reasons: dict[str, Reason] = field(default_factory=dict)
    """By id, for the codemods that the plan names, in their order."""
    quoted: dict[str, str] = field(default_factory=dict)
    """The text of the files that have a finding and no edit."""
    flags: tuple[str, ...] | None = None
    """The options with which `migrate upgrade` applies it; None if it is not to be offered."""

    def count(self, safety: Safety) -> int:
        return sum(finding.safety is safety for finding in self.findings)

    def exit_status(self, applied: bool) -> ExitStatus:
        if self.failed:
            return ExitStatus.FAILED
        needs_person = self.count(Safety.SAFE) < len(self.findings)
        return (
            ExitStatus.PENDING if needs_person or (self.edits and not applied) else ExitStatus.DONE
        )
