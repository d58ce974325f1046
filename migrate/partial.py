"""Whether a run that leaves codemods out can still be completed by a later full run."""

from collections.abc import Callable

from migrate.context import Context
from migrate.schedule import Schedule
from migrate.workspace import Workspace

FullRun = Callable[[Workspace], tuple[Context, Schedule]]


def refusal(partial: Context, schedule: Schedule, run_all: FullRun) -> str:
    return ""
