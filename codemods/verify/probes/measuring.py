"""All the probes of one config, in the order in which they run."""

from __future__ import annotations

import json
import os
import shutil
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterator

from . import built, chance, datasets, inputs, predictions, schedule, tracing, training, weights
from .checkpoints import Loads
from .isolation import Probes, Unmeasurable
from .ranks import Rank
from .rehearsal import Rehearsal
from .session import Session, shrink


class Measurement:
    def __init__(self, job: dict[str, Any], probes: Probes) -> None:
        self.job = job
        self.probes = probes
        self.folder = Path(job["results"])
        self.weights = Path(job["shared"], "converted.pth" if job["converted"] else "weights.pth")
        self.loads = Loads()

    def take(self) -> None:
        start = self._start()
        if start.get("usage") and self.job["fallback"]:
            self.job = {**self.job, **self.job["fallback"]}
            start = self._start()
        if start.get("in_dataset") and not self.job.get("data"):
            start = self._start_with_stand_in(start)
        if "value" in start and self.job["two_processes"]:
            self.job["data"] = start["value"]["data"]
            self._two_processes()

    def _result(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _start(self) -> dict[str, Any]:
        return self.probes.run(self._result("start"), self._rehearse)

    def _start_with_stand_in(self, refusal: dict[str, Any]) -> dict[str, Any]:
        """A dataset class with a format of its own cannot read the synthetic files."""
        plan = json.loads((self.folder / "plan.json").read_bytes())
        if datasets.SYNTHETIC not in plan.values():
            return refusal
        plan = {s: datasets.STAND_IN if k == datasets.SYNTHETIC else k for s, k in plan.items()}
        self.job.update(data=plan, unread=refusal["error"])
        start = self._start()
        if start.get("in_dataset"):
            why = f"its data is absent, and synthetic data does not suit it ({start['error']})"
            start.update(error=why, excused=True)
            self._result("start").write_text(json.dumps(start))
        return start

    def _rehearsal(self, folder: Path) -> Rehearsal:
        folder.mkdir(parents=True, exist_ok=True)
        self.loads.watch()
        return Rehearsal(self.job, folder)

    def _rehearse(self) -> None:
        if not self.job["script"]:
            raise Unmeasurable("neither the project nor an installed mmdet has a train.py")
        rehearsal = self._rehearsal(self.folder)
        tracing.follow_calls()
        rehearsal.run(lambda session: self._probe(session, rehearsal.facts))

    def _probe(self, session: Session, facts: dict[str, Any]) -> Iterator[Any]:
        def run(name: str, probe: Callable[[], Any]) -> None:
            self.probes.run(self._result(name), probe)

        session.calm_samples(0)
        told = {key: self.job[key] for key in ("script", "unread", "converted")}
        self.probes.report({**facts, **told})
        run("built", partial(built.describe, session))
        run("loads", partial(self.loads.arrivals, session.model))
        if self.job["checkpoint"]:
            run("given", partial(self.loads.load_into, session, self.job["checkpoint"]))
        run("schedule", partial(schedule.curves, session))
        run("training_input", partial(inputs.training, session))
        run("test_input", partial(inputs.testing, session))

        shrink(session.dataset)
        chance.switch_off_dropout(session.model)
        if self.weights.exists():
            run("old_checkpoint", partial(self.loads.load_into, session, str(self.weights)))
        elif self.probes.enter(self._result("weights")):
            yield from weights.make(session, self.weights, partial(self.probes.finish, True))
        if self.weights.exists():
            weights.load(session, self.weights)
        run("predictions", partial(predictions.predict, session))
        if self.probes.enter(self._result("steps")):
            self.probes.finish((yield from training.steps(session)))
        os._exit(0)

    def _two_processes(self) -> None:
        ranks = self._run_ranks(starve=True)
        result: dict[str, Any] = {"ranks": ranks}
        if ranks[1].get("started") and "returned" not in ranks[1] and "error" in ranks[1]:
            # A model may refuse images without objects, as many always did.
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
            shrink(session.dataset)
            if self.weights.exists():
                weights.load(session, self.weights)
            yield from rank.step(session, starve and rank.number == 1)
            self.probes.finish(True)

        rank.prepare(self.probes.limit)
        self._rehearsal(rank.folder / f"rank{rank.number}").run(feed, "--launcher", "pytorch")
