"""Each probe is a forked process with a time limit, and leaves its result in a file.

Forking shares the imports and the built model, and a crash, a hang or a changed weight stays in
the probe that caused it. A result holds either `value` or `error`.
"""

from __future__ import annotations

import faulthandler
import json
import os
import re
import signal
import traceback
from pathlib import Path
from typing import Any, Callable, Iterator, NoReturn

from . import tracing


class Unmeasurable(Exception):
    """The probe does not apply here; the project is not at fault."""


class Probes:
    def __init__(self, root: Path, limit: float) -> None:
        self.root = root
        self.limit = limit
        self.current = Path()

    def run(self, result: Path, probe: Callable[[], Any]) -> dict[str, Any]:
        self.wait(self.start(result, probe), result)
        return json.loads(result.read_bytes())

    def start(self, result: Path, probe: Callable[[], Any]) -> int:
        child = self._fork(result)
        if not child:
            try:
                self.finish(probe())
            except BaseException as error:
                self.fail(error)
        return child

    def enter(self, result: Path) -> bool:
        """True in the probe, which carries on from here; False in the parent, once it is over."""
        child = self._fork(result)
        if child:
            self.wait(child, result)
        return not child

    def renew(self) -> None:
        """Start this probe's time limit afresh."""
        signal.setitimer(signal.ITIMER_REAL, self.limit)

    def report(self, value: Any) -> None:
        """Record this probe's result and lift its limit, so that it can start further probes."""
        signal.setitimer(signal.ITIMER_REAL, 0)
        self._write({"value": value})

    def finish(self, value: Any) -> NoReturn:
        self.report(value)
        os._exit(0)

    def fail(self, error: BaseException) -> NoReturn:
        try:
            traceback.print_exception(type(error), error, error.__traceback__)
            self._write(self.describe(error))
        finally:
            os._exit(0)

    def describe(self, error: BaseException) -> dict[str, Any]:
        chain = list(_causes(error))
        frames = [one for link in chain for one in traceback.walk_tb(link.__traceback__)]
        places = [(frame.f_code.co_filename, line) for frame, line in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1))
        owners = tracing.lineage(*(frame.f_locals.get("self") for frame, _ in frames))
        excused = isinstance(error, Unmeasurable)
        text = " ".join(str(error).split()).replace(f"{self.root}/", "")[:400]
        return {
            "error": text if excused else f"{type(error).__name__}: {text}",
            "place": self._innermost(places),
            "excused": excused,
            "in_dataset": "Dataset" in owners.split() or getattr(error, "in_dataset", False),
            "lacks": error.name if isinstance(error, ModuleNotFoundError) else None,
            "usage": isinstance(error, SystemExit) and error.code == 2,
        }

    def wait(self, child: int, result: Path) -> None:
        _, status = os.waitpid(child, 0)
        if result.exists():
            return
        number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else None
        if number == signal.SIGALRM:
            error = f"no answer within {self.limit:g} seconds (see --time-limit)"
        else:
            error = f"crashed ({signal.strsignal(number) if number else 'the process ended'})"
        stack = result.with_suffix(".stack").read_text(errors="replace")
        places = re.findall(r'File "(.*)", line (\d+)', stack)[::-1]
        result.write_text(json.dumps({"error": error, "place": self._innermost(places)}))

    def _fork(self, result: Path) -> int:
        result.parent.mkdir(parents=True, exist_ok=True)
        result.unlink(missing_ok=True)
        stack = os.open(result.with_suffix(".stack"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        child = os.fork()
        if child:
            os.close(stack)
            return child
        self.current = result
        # The alarm's default action ends the process even inside compiled code.
        faulthandler.enable(stack, all_threads=False)
        faulthandler.register(signal.SIGALRM, stack, all_threads=False, chain=True)
        self.renew()
        return 0

    def _write(self, result: dict[str, Any]) -> None:
        partial = self.current.with_suffix(".tmp")
        partial.write_text(json.dumps({**result, "called": tracing.called()}, default=repr))
        partial.replace(self.current)

    def _innermost(self, places: list[tuple[str, Any]]) -> str | None:
        inside = [f"{tracing.relative(file)}:{line}" for file, line in places if tracing.owns(file)]
        return inside[-1] if inside else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Registries raise anew what a constructor raised, and the first error knows the place."""
    while error is not None:
        yield error
        error = error.__context__
