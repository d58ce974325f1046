"""All the probes of one config, in the order in which they run."""

from __future__ import annotations

import json
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from . import (
    built,
    chance,
    datasets,
    devices,
    evaluation,
    guards,
    inputs,
    predictions,
    resuming,
    schedule,
    tracing,
    training,
    weights,
)
from .conditions import Conditions
from .isolation import Probes, Unmeasurable
from .ranks import Rank, refuses_empty_batch
from .rehearsal import Rehearsal
from .session import Session


class Measurement:
    def __init__(self, job: dict[str, Any], probes: Probes) -> None:
        self.job = job
        self.probes = probes
        self.has_baseline = bool(job["data"])
        self.folder = Path(job["results"])
        self.weights = Path(job["shared"], "converted.pth" if job["converted"] else "weights.pth")

    def take(self) -> None:
        start = self._start()
        if start.get("usage") and self.job["fallback"]:
            self.job = {**self.job, **self.job["fallback"]}
            start = self._start()
        while "error" in start and self._work_around(start):
            start = self._start()
        if start.get("in_dataset") and self.job["unread"] and not self.has_baseline:
            why = f"its data is absent, and synthetic data does not suit it ({start['error']})"
            self._result("start").write_text(json.dumps({"error": why, "excused": True}))
        if "value" not in start:
            return
        self.job["data"] = start["value"]["data"]
        if "value" in self._read("uninterrupted"):
            self._resume(Path(self._read("uninterrupted")["value"]["checkpoint"]))
        if "ranks" in self.job["new_only"]:
            self._two_processes()

    def _work_around(self, refusal: dict[str, Any]) -> bool:
        """Do without a file that is absent, unless the old stack has started without that help."""
        plan = self._read("plan")
        if self.has_baseline or not plan:
            return False
        if refusal.get("in_dataset") and datasets.SYNTHETIC in plan["data"].values():
            # A dataset class with a format of its own cannot read the synthetic files.
            own = datasets.OWN
            data = {s: own if k == own else datasets.STAND_IN for s, k in plan["data"].items()}
            self.job.update(data=data, unread=refusal["error"])
            return True
        absent = not all(Path(file).is_file() for file in plan["weights"])
        if absent and refusal.get("in_loading") and not self.job["left_out"]:
            self.job["left_out"] = True
            return True
        return False

    def _read(self, name: str) -> dict[str, Any]:
        return json.loads(self._result(name).read_bytes()) if self._result(name).exists() else {}

    def _result(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _start(self) -> dict[str, Any]:
        return self.probes.run(self._result("start"), self._rehearse)

    def _rehearsal(self, folder: Path) -> Rehearsal:
        folder.mkdir(parents=True, exist_ok=True)
        return Rehearsal(self.job, folder)

    def _rehearse(self) -> None:
        if not self.job["script"]:
            raise Unmeasurable("neither the project nor an installed mmdet has a train.py")
        rehearsal = self._rehearsal(self.folder)
        tracing.follow_calls()
        rehearsal.run(lambda session: self._probe(session, rehearsal))

    def _run(self, name: str, probe: Callable[..., Any], *arguments: Any) -> None:
        self.probes.run(self._result(name), partial(probe, *arguments))

    def _probe(self, session: Session, rehearsal: Rehearsal) -> Iterator[Any]:
        session.calm_samples(0)
        told = {key: self.job[key] for key in ("script", "unread", "converted")}
        self.probes.report({**rehearsal.facts, **told})
        loads = rehearsal.loads
        self._run("built", built.describe, session)
        self._run("loads", loads.arrivals, session)
        if self.job["checkpoint"]:
            self._run("given", loads.load_into, session, self.job["checkpoint"])
        if self.weights.exists():
            self._run("old_checkpoint", loads.load_into, session, str(self.weights))
        self._run("schedule", schedule.curves, session)
        self._run("training_input", inputs.training, session)
        self._run("test_input", inputs.testing, session)
        data = rehearsal.facts["data"]["val"], Path(self.job["shared"], "data")
        self._run("evaluation", evaluation.score, session, *data)

        chance.switch_off_dropout(session.named("modules").values())
        guards.allow_inverted_regions()
        settled = self.job["conditions"]
        conditions: Conditions | None = Conditions(*settled or ())
        while conditions:
            if not settled:
                self.weights.unlink(missing_ok=True)
            if self.probes.enter(self._result("conditions")):
                yield from self._compute(session, conditions)
            results = [self._read(name) for name in ("weights", "predictions", "steps")]
            conditions = None if settled else conditions.eased(results)
        os._exit(0)

    def _compute(self, session: Session, conditions: Conditions) -> Iterator[Any]:
        self.probes.report(conditions)
        conditions.shrink_images(session.dataset)
        if not self.weights.exists() and self.probes.enter(self._result("weights")):
            done = partial(self.probes.finish, True)
            yield from weights.make(
                session, self.weights, conditions.spread, self.job["seed"], done
            )
        if self.weights.exists():
            weights.load(session, self.weights)
        self._run("predictions", predictions.predict, session, conditions)
        if self.probes.enter(self._result("steps")):
            self.probes.report((yield from training.steps(session, conditions.images)))
            if "resuming" in self.job["new_only"]:
                self._run("uninterrupted", resuming.uninterrupted, session)
            os._exit(0)
        runs = all("value" in self._read(name) for name in ("predictions", "steps"))
        wanted = runs and "devices" in self.job["new_only"]
        if wanted and self.probes.enter(self._result("devices")):
            yield from devices.find_mixing(session, conditions, self._result("mixed"))
            self.probes.finish(True)
        os._exit(0)

    def _resume(self, checkpoint: Path) -> None:
        def start_again() -> None:
            rehearsal = self._rehearsal(self.folder / "resumed")
            restart = rehearsal.restart = resuming.Restart(str(checkpoint))
            rehearsal.run(
                lambda session: self.probes.finish(
                    {**resuming.resumed(session), "flag": restart.flag}
                )
            )

        self._run("resumed", start_again)
        checkpoint.unlink()

    def _two_processes(self) -> None:
        if self._read("steps").get("too_large"):
            shutil.copyfile(self._result("steps"), self._result("ranks"))
            return
        ranks = self._run_ranks(starve=True)
        result: dict[str, Any] = {"ranks": ranks}
        if refuses_empty_batch(ranks[1]):
            result = {"ranks": self._run_ranks(starve=False), "refused": ranks[1]["error"]}
        self._result("ranks").write_text(json.dumps({"value": result}))

    def _run_ranks(self, starve: bool) -> list[dict[str, Any]]:
        folder = self.folder / "ranks"
        shutil.rmtree(folder, ignore_errors=True)
        results = [folder / f"{number}.json" for number in (0, 1)]
        children = [
            self.probes.start(result, partial(self._rank, Rank(number, folder), starve))
            for number, result in enumerate(results)
        ]
        found = []
        for number, (child, result) in enumerate(zip(children, results)):
            self.probes.wait(child, result)
            notes = folder / f"notes{number}.json"
            facts = json.loads(notes.read_bytes()) if notes.exists() else {}
            found.append({**facts, **json.loads(result.read_bytes())})
        return found

    def _rank(self, rank: Rank, starve: bool) -> None:
        def feed(session: Session) -> Iterator[Any]:
            Conditions(*self._read("conditions").get("value", ())).shrink_images(session.dataset)
            guards.allow_inverted_regions()
            if self.weights.exists():
                weights.load(session, self.weights)
            yield from rank.step(session, starve and rank.number == 1)
            self.probes.finish(True)

        rank.prepare()
        self._rehearsal(rank.folder / f"rank{rank.number}").run(feed, "--launcher", "pytorch")
