"""Calling a function in one of the user's interpreters, which has the torch that this tool lacks.

The function is `main(request)` of a source file. Its folder is imported as a private package, so
the files in it import each other relatively, and never import `migrate`. Request and answer are
JSON values. An exception whose class is named `Refusal` reaches the user as a plain sentence.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from migrate.errors import MigrateError, UsageError

LAUNCHER = Path(__file__).with_name("launcher.py")
LAST_LINES = 12
WATCH_INTERVAL = 0.25


class CallFailed(MigrateError):
    """The function raised, or its interpreter crashed or ran out of time."""


@dataclass(frozen=True)
class Interpreter:
    path: Path

    @classmethod
    def find(cls, given: str, option: str = "--python") -> Interpreter:
        """From a path, a command on the PATH, or an environment's folder."""
        location = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises on `~unknown`)
        found = shutil.which(location / "bin/python" if location.is_dir() else location)
        if not found:
            raise UsageError(f"{option}: there is no Python interpreter at {given}")
        # Not resolved: a virtual environment's interpreter is a link out of it.
        return cls(Path(found).absolute())

    def call(
        self,
        script: Path,
        request: Any,
        *,
        limit: float,
        cwd: Path | None = None,
        import_paths: Sequence[Path] = (),
        online: bool = False,
        watch: Callable[[int], None] = lambda pid: None,
    ) -> Any:
        """Run on one CPU thread, for `limit` seconds at most. Only `online` calls can download.

        `watch` is given the process every `WATCH_INTERVAL` seconds.
        """
        with tempfile.TemporaryDirectory(prefix="migrate-call-") as name:
            folder = Path(name)
            paths = list(map(str, import_paths))
            order = dict(script=str(script), request=request, paths=paths, online=online)
            (folder / "order.json").write_text(json.dumps(order))
            ending = self._run(folder, cwd or folder, limit, watch)
            if not (folder / "answer.json").exists():
                lines = (folder / "output").read_text(errors="replace").splitlines()[-LAST_LINES:]
                raise CallFailed("\n  ".join([f"{self.path} {ending}", *lines]))
            reply = json.loads((folder / "answer.json").read_bytes())
        if "error" in reply:
            raise CallFailed(reply["error"])
        return reply["answer"]

    def _run(self, folder: Path, cwd: Path, limit: float, watch: Callable[[int], None]) -> str:
        """Say how the process ended. Nothing that it started outlives it."""
        with (folder / "output").open("wb") as output:
            try:
                process = subprocess.Popen(
                    [self.path, LAUNCHER, folder],
                    cwd=cwd,
                    env=os.environ | _environment(folder),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise UsageError(f"cannot run {self.path}: {error.strerror}") from None
        try:
            deadline = time.monotonic() + limit
            while (status := process.poll()) is None:
                if time.monotonic() > deadline:
                    return f"was stopped after {limit:g} seconds"
                watch(process.pid)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(WATCH_INTERVAL)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status < 0:
            return f"crashed ({signal.strsignal(-status)})"
        return f"ended with status {status} and no answer; is it Python 3.8 or later?"


def _environment(folder: Path) -> dict[str, str]:
    return {
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "TMPDIR": str(folder),
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        # glibc would hand each tensor's pages back to the system, and fault them in again.
        "MALLOC_MMAP_THRESHOLD_": str(2**25),
        "MALLOC_TRIM_THRESHOLD_": str(2**28),
    }
