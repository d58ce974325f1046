"""`migrate verify`."""

import json
import sys
from pathlib import Path

import click

from migrate.cli.interpreter_options import format_option, python_option
from migrate.errors import UsageError


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@python_option
@click.option("--old-python", metavar="OLD", help="The old stack's interpreter, to compare with.")
@click.option(
    "--old-rev",
    metavar="REV",
    help="The git revision of the old project. Default: the undo data, else the last commit "
    "before the migration.",
)
@click.option(
    "--old-project",
    metavar="FORK",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Compare with this folder, from which PATH was extracted.",
)
@click.option(
    "--config",
    "configs",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A config to run. Repeatable. Default: a few that cover the project's own classes.",
)
@click.option(
    "--checkpoint",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Also check that this checkpoint fills the model.",
)
@click.option("--download", is_flag=True, help="Let the project download pretrained weights.")
@click.option(
    "--time-limit",
    metavar="SECONDS",
    type=click.IntRange(1, 86400),
    default=300,
    show_default=True,
    help="CPU seconds for each probe.",
)
@click.option(
    "--memory",
    metavar="GB",
    type=click.IntRange(1, 4096),
    default=8,
    show_default=True,
    help="What does not fit in this much is stopped, and named as not checked.",
)
@format_option
def verify(
    path: Path,
    python: str,
    old_python: str | None,
    old_rev: str | None,
    old_project: Path | None,
    configs: tuple[Path, ...],
    checkpoint: Path | None,
    download: bool,
    time_limit: int,
    memory: int,
    form: str,
) -> None:
    """Run the migrated project at PATH, and compare it with the old one.

    Unlike `upgrade`, this RUNS THE PROJECT'S CODE: its configs, modules and training script, in
    the interpreters that you name. Use it only on a project that you trust. It needs no dataset
    and no GPU, and writes nothing into the project.

    Exit status: 1 if anything is different or failed; 3 if the old project could not be run.
    """
    from rich.console import Console

    from migrate.interpreter import Interpreter
    from migrate.report.outline import printable
    from migrate.scan.recogniser import toolbox_part
    from migrate.verify import report
    from migrate.verify.checks import Request

    if old_rev and not old_python:
        raise UsageError("--old-rev needs --old-python")
    if old_project and (old_rev or not old_python):
        raise UsageError("--old-project needs --old-python, and excludes --old-rev")
    if checkpoint and len(configs) != 1 and not path.is_file():
        raise UsageError("--checkpoint needs the one config that it belongs to, as --config")
    new = Interpreter.find(python)
    old = Interpreter.find(old_python, "--old-python") if old_python else None
    request = Request(
        path, new, old, old_rev, configs, checkpoint, download, time_limit, memory, old_project
    )
    result = toolbox_part("verify")(request, lambda step: click.echo(printable(step), err=True))
    if form == "json":
        click.echo(json.dumps(report.as_data(result), indent=2))
    else:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        report.print_table(result, Console())
    sys.exit(result.exit_status)
