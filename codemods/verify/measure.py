"""Send one interpreter its probes, and read what they left."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codemods.verify.stack import PROBES, Stack
from codemods.verify.tree import Tree
from codemods.verify.watchdog import Watchdog
from migrate.interpreter import CallFailed
from migrate.verify.checks import Request

Result = dict[str, Any]
"""`value`, or `error` with its `place`; see probes/isolation.py."""
MOST_PROBES_A_CONFIG = 32
PATIENCE = 22
"""Seconds without progress that count as a hang."""


@dataclass(frozen=True)
class Record:
    """The results of one config's probes, or of the whole project's."""

    folder: Path
    shared: Path
    """Holds the synthetic data and the weights that both stacks use."""
    _read: dict[str, Result | None] = field(default_factory=dict)

    def get(self, probe: str) -> Result | None:
        if probe not in self._read:
            file = self.folder / f"{probe}.json"
            self._read[probe] = json.loads(file.read_bytes()) if file.exists() else None
        return self._read[probe]

    def value(self, probe: str) -> Any:
        return (self.get(probe) or {}).get("value")

    @property
    def conditions(self) -> Any:
        """Those under which the model ran, if it did; see probes/conditions.py."""
        ran = self.value("steps") or self.value("predictions")
        return self.value("conditions") if ran else None


@dataclass(frozen=True)
class Job:
    config: str
    baseline: Record | None = None
    """The old stack's record, whose data, weights and epoch length are to be used."""
    new_only: tuple[str, ...] = ("ranks", "resuming", "devices")
    """The probes that need nothing of the old stack, and so run on the new one alone."""
    converted: bool = False
    """Whether to use the old weights as `migrate checkpoint` has converted them."""
    seed: int = 0
    """Of the random weights."""


@dataclass(frozen=True)
class Measured:
    project: Record
    configs: dict[str, Record]
    side: "Side"

    def why_not_started(self, config: str) -> str | None:
        start = self.configs[config].get("start") or self.project.get("stack") or {}
        return None if self.configs[config].value("start") else start.get("error", "no result")

    @property
    def furthest(self) -> int:
        """2 if any config took a training step, 1 if any reached its first batch, or else 0."""
        records = self.configs.values()
        return sum(any(one.value(probe) for one in records) for probe in ("start", "steps"))


@dataclass(frozen=True)
class Side:
    """One version of the project, in a scratch copy, and the stack to run it on."""

    tree: Tree
    stack: Stack
    is_old: bool


@dataclass(frozen=True)
class Bench:
    project: Path
    scratch: Path
    request: Request

    def measure(self, side: Side, jobs: Sequence[Job], configs: Sequence[str] = ()) -> Measured:
        """Probe each job's config; also import every module and load `configs`."""
        folder = Path(tempfile.mkdtemp(prefix="old" if side.is_old else "new", dir=self.scratch))
        records = {}
        for number, job in enumerate(jobs):
            own = folder / str(number)
            shared = job.baseline.shared if job.baseline else own / "shared"
            records[job.config] = Record(own, shared)
        request = {
            "root": str(side.tree.root),
            "project": str(self.project),
            "results": str(folder),
            "limit": self.request.limit,
            "memory": self.request.memory,
            "old": side.is_old,
            "package": side.tree.project.package or "mmdet",
            "above": list(map(str, side.tree.folders_above)),
            "modules": list(side.tree.library),
            "configs": list(configs),
            "jobs": [self._order(side, job, records[job.config]) for job in jobs],
        }
        # A slow download cannot be told from a hang.
        patience = self.request.limit if self.request.download else PATIENCE
        try:
            side.stack.interpreter.call(
                PROBES / "worker.py",
                request,
                limit=self.request.limit * MOST_PROBES_A_CONFIG * (len(jobs) + 1),
                cwd=side.tree.root,
                import_paths=side.tree.import_paths,
                online=self.request.download,
                watch=Watchdog(self.request.memory * 10**9, patience).look,
            )
        except CallFailed as error:
            (folder / "stack.json").write_text(json.dumps({"error": str(error)}))
        return Measured(Record(folder, folder), records, side)

    def _order(self, side: Side, job: Job, record: Record) -> dict[str, Any]:
        record.shared.mkdir(parents=True, exist_ok=True)
        stock = {"script": side.stack.stock_script, "register": side.tree.registering_modules}
        script = side.tree.script_for(job.config)
        own: dict[str, Any] = {"script": script, "register": []}
        usable = stock["script"] and not side.tree.project.package_path
        start = (job.baseline.value("start") if job.baseline else None) or {}
        return {
            **(own if script or not usable else stock),
            "fallback": stock if script and usable else None,
            "config": job.config,
            "old": side.is_old,
            "results": str(record.folder),
            "shared": str(record.shared),
            "data": start.get("data"),
            "unread": start.get("unread"),
            "left_out": start.get("left_out"),
            "conditions": job.baseline.conditions if job.baseline else None,
            "epoch_length": start.get("epoch_length"),
            "checkpoint": None if side.is_old else str(self.request.checkpoint or ""),
            "new_only": () if side.is_old else job.new_only,
            "converted": job.converted,
            "seed": job.seed,
        }
