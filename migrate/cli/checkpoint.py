"""`migrate checkpoint`."""

import json
import sys
from pathlib import Path

import click

from migrate.cli.interpreter_options import format_option, python_option
from migrate.errors import ExitStatus, UsageError
from migrate.versions import parse_version

FORMAT = 1
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("old", type=_FILE)
@click.argument("new", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--config", required=True, type=_FILE, help="The migrated config.")
@python_option
@click.option(
    "--from",
    "origin",
    metavar="VERSION",
    help="The mmdet release that wrote OLD, if OLD does not say or is wrong.",
)
@click.option(
    "--unsafe-unpickle",
    is_flag=True,
    help="Load objects other than tensors from OLD. That can run any code: trusted files only.",
)
@click.option("--overwrite", is_flag=True, help="Replace NEW if it exists.")
@format_option
def checkpoint(
    old: Path,
    new: Path,
    config: Path,
    python: str,
    origin: str | None,
    unsafe_unpickle: bool,
    overwrite: bool,
    form: str,
) -> None:
    """Convert the weights in OLD for a migrated config, and write them to NEW.

    The config is executed and its model is built in the interpreter that you name. NEW is written
    only if every tensor then fits the model. OLD is never changed.
    """
    from migrate.checkpoint.convert import convert_checkpoint
    from migrate.checkpoint.listing import list_conversion
    from migrate.interpreter import Interpreter
    from migrate.report.outline import printable

    if origin in ("2", "2.x"):
        raise UsageError("checkpoints changed within 2.x, so --from needs a release such as 2.20")
    record = convert_checkpoint(
        old,
        new,
        config,
        Interpreter.find(python),
        release=parse_version(origin.replace(".x", ".0")) if origin else None,
        unpickle=unsafe_unpickle,
        overwrite=overwrite,
    )
    if form == "json":
        click.echo(json.dumps({"format": FORMAT, **record}, indent=2))
    else:
        for line in list_conversion(record, str(new)):
            click.echo(printable(line))
    sys.exit(ExitStatus.PENDING if record["warnings"] else ExitStatus.DONE)
