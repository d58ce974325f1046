"""The command line. Commands import the engine only when they run, so that `--help` is quick."""

import os
import sys
from typing import Any

import click

from migrate.cli.batch import batch
from migrate.cli.checkpoint import checkpoint
from migrate.cli.codemods import codemods
from migrate.cli.env import env
from migrate.cli.explain import explain
from migrate.cli.extract import extract
from migrate.cli.undo import undo
from migrate.cli.upgrade import upgrade
from migrate.cli.verify import verify
from migrate.errors import ExitStatus, MigrateError


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Python would end with status 1, which scripts read as "changes are pending"."""
        try:
            return super().__call__(*arguments, **options)
        except Exception as error:
            if os.environ.get("MIGRATE_DEBUG"):
                raise
            advice = "report this as a bug, with the output of a run with MIGRATE_DEBUG=1"
            click.echo(f"Error: the run failed with {error!r}; {advice}", err=True)
            sys.exit(ExitStatus.FAILED)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except (MigrateError, OSError) as error:
            from migrate.report.outline import printable

            click.echo("Error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
            ctx.exit(getattr(error, "status", ExitStatus.FAILED))
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(ExitStatus.FAILED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mmdet-migrate")
def main() -> None:
    """Move mmdetection 1.x and 2.x projects to current APIs, and keep their numbers.

    Exit status: 0 nothing is left to do; 1 changes are pending, a finding needs a person, or verify
    found a difference; 2 wrong usage; 3 the run failed.
    """


for command in (upgrade, extract, undo, env, verify, batch, checkpoint, codemods, explain):
    main.add_command(command)
