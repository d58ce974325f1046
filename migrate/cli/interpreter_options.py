"""The options of the commands that run code in one of the user's interpreters."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from migrate.cli.options import Command
from migrate.errors import UsageError

if TYPE_CHECKING:
    from migrate.interpreter import Interpreter

python_option = click.option(
    "--python", required=True, metavar="NEW", help="The interpreter of the new stack."
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="The form of the result on standard output.",
)
_NATIVE = (
    click.option(
        "--native", is_flag=True, help="Rewrite heads and detectors for mmdet 3, and carry no 2.x."
    ),
    click.option(
        "--python",
        metavar="NEW",
        help="With --native and --old-python: RUN both forms; only what matches stays native.",
    ),
    click.option("--old-python", metavar="OLD", help="The old stack's interpreter."),
)


def native_options(command: Command) -> Command:
    for option in reversed(_NATIVE):
        command = option(command)
    return command


def read_interpreters(
    native: bool, python: str | None, old_python: str | None
) -> tuple[Interpreter, Interpreter] | None:
    from migrate.interpreter import Interpreter

    if python is None and old_python is None:
        return None
    if not (native and python and old_python):
        raise UsageError("--python and --old-python go together, and need --native")
    return Interpreter.find(python), Interpreter.find(old_python, "--old-python")
