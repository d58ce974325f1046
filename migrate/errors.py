"""Failures that the user is told about in a sentence, and the exit statuses."""

from enum import IntEnum


class ExitStatus(IntEnum):
    DONE = 0
    PENDING = 1
    USAGE = 2
    FAILED = 3


class MigrateError(Exception):
    """The run cannot go on."""

    status = ExitStatus.FAILED


class UsageError(MigrateError):
    """The command was given something that it cannot work on."""

    status = ExitStatus.USAGE


class UnreadableFile(MigrateError):
    """One file cannot be read, parsed or safely edited; the rest of the run goes on."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line
