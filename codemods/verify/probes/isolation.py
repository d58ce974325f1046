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

TOO_SLOW, HUNG, TOO_LARGE = signal.SIGPROF, signal.SIGUSR1, signal.SIGUSR2
"""Signals that stop a probe. The last two come from the watchdog."""
_NO_MEMORY = re.compile(r"MemoryError|can't allocate memory|not enough memory|bad_alloc")
_COLLECTIVE = re.compile(r"torch/(distributed/|nn/parallel/distributed)")
_LOADING = re.compile(r"init_weight|pretrain|load_(\w+_)?(checkpoint|state_dict|weights|url)")


class Unmeasurable(Exception):
    """The probe does not apply here; the project is not at fault."""


class Probes:
    def __init__(self, root: Path, limit: float, memory: float) -> None:
        self.root = root
        self.limit = limit
        self.memory = memory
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
        """Start this probe's limit afresh. It counts CPU time, so a busy machine uses none."""
        signal.setitimer(signal.ITIMER_PROF, self.limit)

    def report(self, value: Any) -> None:
        """Record this probe's result and lift its limit, so that it can start further probes."""
        signal.setitimer(signal.ITIMER_PROF, 0)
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
        places = [(one.f_code.co_filename, line, one.f_code.co_name) for one, line in frames]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 1, "<module>"))
        owners = tracing.lineage(*(frame.f_locals.get("self") for frame, _ in frames))
        excused = isinstance(error, Unmeasurable)
        # Some builds of mmcv add their C++ stack, which differs between the stacks.
        text = str(error).partition("\nException raised from ")[0]
        text = " ".join(text.split()).replace(f"{self.root}/", "")[:400]
        text = text if excused else f"{type(error).__name__}: {text}"
        if _NO_MEMORY.search(text):
            return self._does_not_fit()
        return {
            "error": text,
            **_whereabouts(places),
            "excused": excused,
            "in_dataset": "Dataset" in owners.split() or getattr(error, "in_dataset", False),
            "in_loading": any(isinstance(link, OSError) for link in chain)
            or any(_LOADING.search(function) for _, _, function in places),
            "lacks": error.name if isinstance(error, ModuleNotFoundError) else None,
            "usage": isinstance(error, SystemExit) and error.code == 2,
        }

    def wait(self, child: int, result: Path) -> None:
        _, status = os.waitpid(child, 0)
        if result.exists():
            return
        number = os.WTERMSIG(status) if os.WIFSIGNALED(status) else None
        ending = signal.strsignal(number) if number else "the process ended"
        errors: dict[int | None, str] = {
            TOO_SLOW: f"no answer within {self.limit:g} seconds (see --time-limit)",
            HUNG: "hangs: it waits, and makes no progress",
        }
        # The main thread is listed last, with its innermost call first.
        stack = result.with_suffix(".stack").read_text(errors="replace").rpartition("hread 0x")[2]
        places = re.findall(r'File "(.*)", line (\d+) in (.*)', stack)[::-1]
        found = {"error": errors.get(number, f"crashed ({ending})"), "hung": number == HUNG}
        found = self._does_not_fit() if number == TOO_LARGE else {**found, **_whereabouts(places)}
        result.write_text(json.dumps(found))

    def _does_not_fit(self) -> dict[str, Any]:
        why = f"does not fit in {self.memory:g} GB (see --memory), or in the memory that is free"
        return {"error": why, "excused": True, "too_large": True}

    def _fork(self, result: Path) -> int:
        result.parent.mkdir(parents=True, exist_ok=True)
        result.unlink(missing_ok=True)
        stack = os.open(result.with_suffix(".stack"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        child = os.fork()
        if child:
            os.close(stack)
            return child
        self.current = result
        # A signal's default action ends the process even inside compiled code.
        faulthandler.enable(stack)
        for number in (TOO_SLOW, HUNG, TOO_LARGE):
            faulthandler.register(number, stack, chain=True)
        self.renew()
        return 0

    def _write(self, result: dict[str, Any]) -> None:
        partial = self.current.with_suffix(".tmp")
        partial.write_text(json.dumps({**result, "called": tracing.called()}, default=repr))
        partial.replace(self.current)


def _whereabouts(places: list[Any]) -> dict[str, Any]:
    """From the file, line and function of each call, outermost first."""
    own = [
        {"place": f"{tracing.relative(file)}:{line}", "function": function}
        for file, line, function in reversed(places)
        if tracing.owns(file)
    ]
    file, _, function = places[-1] if places else ("", 0, None)
    return {
        "place": own[0]["place"] if own else None,
        "stack": own,
        "innermost": function,
        "in_collective": bool(_COLLECTIVE.search(file)),
    }


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Registries raise anew what a constructor raised, and the first error knows the place."""
    while error is not None:
        yield error
        error = error.__context__
