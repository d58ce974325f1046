"""Running a batch's workers, so many at a time, and keeping its summary."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from migrate.batch.records import Job, Result, load_record, read_json, save_record, write_json
from migrate.errors import MigrateError
from migrate.report.html import write_page
from migrate.scan.root import locate
from migrate.store.journal import locked
from migrate.store.undo import recover

FINISHED = ("pending", "applied", "unchanged")
SECONDS_TO_ROLL_BACK = 10


class _Worker:
    def __init__(self, job: Job, seconds: float) -> None:
        self.job, self.seconds, self.deadline = job, seconds, time.monotonic() + seconds
        job.folder.mkdir(parents=True, exist_ok=True)
        self.log = job.folder / "log.txt"
        with self.log.open("wb") as log:
            # Not from the user's folder: `-m` would import from it.
            self.process = subprocess.Popen(
                [sys.executable, "-m", "migrate.batch.worker"],
                cwd=job.folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                start_new_session=True,
            )
        assert self.process.stdin
        self.pipe = self.process.stdin
        self.pipe.write(pickle.dumps(job))

    def is_over(self) -> bool:
        return self.process.poll() is not None or time.monotonic() > self.deadline

    def stop(self) -> None:
        self.pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(SECONDS_TO_ROLL_BACK)
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        if self.process.wait() and self.job.apply:
            with suppress(MigrateError, OSError):  # the next run on the project names what is left
                recover(locate(self.job.path)[0])

    def result(self) -> Result:
        timed_out = self.process.poll() is None
        self.stop()
        record = load_record(self.job)
        if record.result.status not in (*FINISHED, "failed"):
            crashed = f"crashed with status {self.process.returncode}; see {self.log}"
            record.result.fail(f"took over {self.seconds:g} seconds" if timed_out else crashed)
            save_record(self.job, record)
        return record.result


def run_batch(
    jobs: list[Job], out: Path, at_once: int, seconds: float, on_result: Callable[[Result], None]
) -> list[Result]:
    """A batch that did not finish goes on where it stopped; a finished one starts afresh."""
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        resuming = read_json(out / "summary.json").get("finished") is False
        results = {job.source.name: _starting_point(job, resuming) for job in jobs}
        waiting = [job for job in jobs if results[job.source.name].status not in FINISHED]
        for result in results.values():
            if result.status in FINISHED:
                on_result(result)
        _summarise(out, list(results.values()), finished=False)
        running: list[_Worker] = []
        try:
            while waiting or running:
                while waiting and len(running) < at_once:
                    running.append(_Worker(waiting.pop(0), seconds))
                time.sleep(0.02)
                for worker in [one for one in running if one.is_over()]:
                    results[worker.job.source.name] = result = worker.result()
                    running.remove(worker)
                    _summarise(out, list(results.values()), finished=False)
                    on_result(result)
        finally:
            for worker in running:
                worker.stop()
        _summarise(out, list(results.values()), finished=True)
    return list(results.values())


def _starting_point(job: Job, resuming: bool) -> Result:
    record = load_record(job)
    if resuming and record.result.status in FINISHED:
        return record.result
    # Files that were written but not yet committed are the worker's to finish.
    if record.written and record.result.status not in FINISHED:
        record.result.status, record.result.error = "writing", None
        record.result.exit_status = int(bool(record.result.manual or record.result.review))
        save_record(job, record)
    else:
        (job.folder / "result.json").unlink(missing_ok=True)
    return Result(job.source.name, job.source.shown)


def _summarise(out: Path, results: list[Result], finished: bool) -> None:
    write_page(out / "index.html", "index.html", results=results)
    projects = [asdict(result) for result in results]
    write_json(out / "summary.json", {"finished": finished, "projects": projects})
