"""`migrate explain`."""

import codecs
import io
import textwrap
from typing import TYPE_CHECKING, BinaryIO

import click

from migrate.errors import ExitStatus

if TYPE_CHECKING:
    from migrate.symptom import Sighting

QUOTED_WIDTH = 200


@click.command()
@click.argument("codemod_id", metavar="[ID]", required=False)
@click.option("--log", type=click.File("rb"), help="The output of a failed run; - for stdin.")
def explain(codemod_id: str | None, log: BinaryIO | None) -> None:
    """Say what a codemod does and why, or why a run failed.

    With --log, the exit status is 1 if no failure in the log is known.
    """
    if (codemod_id is None) == (log is None):
        raise click.UsageError("Give either a codemod's ID or --log FILE.")
    if log is not None:
        _explain_log(log)
    elif codemod_id is not None:
        from migrate.registry import find_codemod, load_codemods
        from migrate.report.reference import describe

        click.echo(describe(find_codemod(load_codemods(), codemod_id)), nl=False)


def _explain_log(log: BinaryIO) -> None:
    from migrate.registry import load_symptoms
    from migrate.symptom import recognise

    stream = io.BufferedReader(log)  # type: ignore[type-var]
    # Windows PowerShell redirects output as UTF-16.
    wide = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    lines = io.TextIOWrapper(stream, "utf-16" if wide else "utf-8-sig", errors="replace")
    sightings = recognise(lines, load_symptoms())
    if not sightings:
        click.echo("No known failure in this log. Give the output of every process, with stderr.")
        raise click.exceptions.Exit(ExitStatus.PENDING)
    click.echo("\n\n".join(map(_described, sightings)))


def _described(sighting: "Sighting") -> str:
    from migrate.report.outline import printable

    symptom = sighting.symptom
    parts = {"Cause": symptom.cause, "Fix": symptom.fix, "Codemods": ", ".join(symptom.codemods)}
    paragraphs = [
        textwrap.fill(f"{label}: {text}", 100, initial_indent="  ", subsequent_indent="    ")
        for label, text in parts.items()
        if text
    ]
    quoted = printable(sighting.text[:QUOTED_WIDTH])
    return "\n".join([f"line {sighting.line}: {quoted}", *paragraphs])
