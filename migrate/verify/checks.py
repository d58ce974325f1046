"""The request for a verification and its result, as plain data."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from migrate.errors import ExitStatus
from migrate.interpreter import Interpreter


@dataclass(frozen=True)
class Request:
    path: Path
    python: Interpreter
    old_python: Interpreter | None = None
    old_revision: str | None = None
    configs: tuple[Path, ...] = ()
    checkpoint: Path | None = None
    download: bool = False
    limit: float = 300
    """CPU seconds for each probe."""
    memory: float = 8
    """Gigabytes for all probes together."""
    old_project: Path | None = None
    """Another folder with the same configs, such as the fork that `path` was extracted from."""


class Status(str, Enum):
    SAME = "same"
    """Measured on both stacks, and equal."""
    OK = "ok"
    """Works on the new stack; nothing was compared."""
    DIFFERENT = "different"
    FAILED = "failed"
    NOT_CHECKED = "not checked"


@dataclass(frozen=True)
class Lead:
    """Where to look for the cause."""

    what: str
    place: str | None = None
    """`path` or `path:line`, in the migrated project."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    detail: str = ""
    old: str | None = None
    new: str | None = None
    leads: tuple[Lead, ...] = ()


def different(detail: str, old: object, new: object, *leads: Lead | None) -> Verdict:
    known = tuple(dict.fromkeys(filter(None, leads)))
    return Verdict(Status.DIFFERENT, detail, str(old), str(new), known)


def failed(detail: str, *leads: Lead | None) -> Verdict:
    return Verdict(Status.FAILED, detail, leads=tuple(filter(None, leads)))


def not_checked(why: str) -> Verdict:
    return Verdict(Status.NOT_CHECKED, why)


@dataclass(frozen=True)
class Check:
    config: str | None
    """None for a check of the whole project."""
    name: str
    verdict: Verdict


@dataclass
class Verification:
    root: Path
    new: str
    """The new interpreter and its stack, in words."""
    old: str | None = None
    notes: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    compared: bool = False
    """Whether the old stack reached the training of any config."""

    def count(self, status: Status) -> int:
        return sum(check.verdict.status is status for check in self.checks)

    @property
    def exit_status(self) -> ExitStatus:
        if self.count(Status.DIFFERENT) or self.count(Status.FAILED):
            return ExitStatus.PENDING
        return ExitStatus.FAILED if self.old and not self.compared else ExitStatus.DONE
