"""What a batch keeps in its output folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from migrate.batch.sources import Source
from migrate.errors import ExitStatus, MigrateError
from migrate.planner import Options

FORMAT = 1
# Options that came later are stored only when they are set, so that older batches still resume.
_FIRST_OPTIONS = ("target", "origin", "stack", "only", "skip", "upstream")


@dataclass(frozen=True)
class Job:
    source: Source
    out: Path
    options: Options
    apply: bool
    branch: str | None
    commit: bool = False
    """On the branch, one commit for each codemod and not one for all."""

    @property
    def folder(self) -> Path:
        return self.out / "projects" / self.source.name

    @property
    def path(self) -> Path:
        source = self.source
        return self.out / "clones" / source.name if source.is_url else Path(source.location)

    @property
    def request(self) -> str:
        """A stored result answers only the same request."""
        options = ", ".join(
            f"{name}={value!r}"
            for name, value in vars(self.options).items()
            if name in _FIRST_OPTIONS or value != getattr(Options(), name)
        )
        writing = f"{self.apply}, {self.branch!r}{', commit' * self.commit}"
        return f"({self.source.shown!r}, Options({options}), {writing})"


@dataclass
class Result:
    """`status` is waiting, writing, pending, applied, unchanged or failed."""

    name: str
    source: str
    status: str = "waiting"
    exit_status: int = ExitStatus.PENDING
    error: str | None = None
    path: str | None = None
    version: str | None = None
    shape: str | None = None
    changes: int = 0
    manual: int = 0
    review: int = 0
    branch: str | None = None
    report: str | None = None
    patch: str | None = None
    ignored: list[str] = field(default_factory=list)
    """Files that were migrated and not committed, because git ignores them."""

    def fail(self, error: str) -> None:
        self.status, self.exit_status, self.error = "failed", ExitStatus.FAILED, error


@dataclass
class Record:
    result: Result
    written: dict[str, str | None] = field(default_factory=dict)
    """The hashes that the project's files have once the plan is applied."""


def save_record(job: Job, record: Record) -> None:
    write_json(job.folder / "result.json", {"request": job.request, **asdict(record)})


def load_record(job: Job) -> Record:
    """What an earlier run of the same request got to; a fresh record if there was none."""
    path = job.folder / "result.json"
    content = read_json(path)
    if content.get("request") != job.request:
        return Record(Result(job.source.name, job.source.shown))
    try:
        return Record(Result(**content["result"]), content["written"])
    except (KeyError, TypeError) as error:
        raise MigrateError(f"{path} is damaged ({error!r}); delete it and run again") from None


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps({"format": FORMAT, **content}, indent=2) + "\n")
    partial.replace(path)


def read_json(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise MigrateError(f"{path} was written by a newer mmdet-migrate; upgrade the tool")
    except (ValueError, KeyError, TypeError, RecursionError):
        raise MigrateError(f"{path} is not a batch record; choose another --out") from None
    return content
