"""`migrate extract`."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.interpreter_options import format_option, native_options, read_interpreters
from migrate.cli.options import read_options, release_options, writing_options
from migrate.errors import UsageError

if TYPE_CHECKING:
    from migrate.extraction import Extraction
    from migrate.report.text import Page

_HEADINGS = {
    "new": "New",
    "edited": "Edited",
    "copied": "Upstream's, and copied",
}


@click.command()
@click.argument("fork", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(resolve_path=True, path_type=Path))
@click.option(
    "--config",
    "configs",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A config to take. Repeatable. Default: those that name the fork's own classes.",
)
@native_options
@release_options
@writing_options
@format_option
def extract(
    fork: Path,
    out: Path,
    configs: tuple[Path, ...],
    native: bool,
    python: str | None,
    old_python: str | None,
    origin: str | None,
    stack: str | None,
    dry_run: bool,
    yes: bool,
    form: str,
) -> None:
    """Write the own work of the unmigrated FORK to OUT, as a plugin for stock mmdet 3.

    The report is the fork's difference from its release. FORK is not touched, and its code is run
    only with --python. The plugin's package is named after OUT.
    """
    from migrate.extraction import Request, refuse_if_in_use, write_extraction
    from migrate.report.outline import printable
    from migrate.scan.recogniser import toolbox_part

    if dry_run and yes:
        raise UsageError("--dry-run and --yes exclude each other")
    pythons = read_interpreters(native, python, old_python) or (None, None)
    refuse_if_in_use(out)
    request = Request(
        fork, out, read_options(None, origin, stack, (), ()), configs, native, *pythons
    )
    result = toolbox_part("extract")(request, lambda step: click.echo(printable(step), err=True))
    _show(result, form)
    count = len(result.plan.edits)
    asks = not dry_run and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()
    written = bool(yes or (asks and click.confirm(f"Write {count} files?", err=True)))
    if written:
        write_extraction(result)
    done = (
        f"Wrote {count} files to {out}." if written else "Nothing was written. Add --yes to write."
    )
    click.echo(printable(done), err=True)
    sys.exit(result.plan.exit_status(written))


def _show(result: Extraction, form: str) -> None:
    from rich.console import Console

    from migrate.report.text import Page, advice, findings

    if form == "json":
        click.echo(json.dumps(_as_data(result), indent=2))
        return
    page = Page()
    _summary(result, page)
    _differences(result, page)
    findings(result.plan, page)
    advice(result.plan, page)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    page.print(Console())
    sys.stdout.flush()


def _summary(result: Extraction, page: Page) -> None:
    from migrate.report.outline import abridged

    plan = result.plan
    page.heading("Summary")
    for label, value in (
        ("Fork", f"{result.fork}, of mmdet {plan.project.origin}"),
        ("Plugin", f"{plan.project.root}: the package {result.package}, {result.lines:,} lines"),
        ("Becomes", plan.outcome),
        ("Configs", f"{abridged(list(result.configs), 4)}; {result.other_configs} stay behind"),
    ):
        page.line((f"  {label:<12}", "bold"), value)


def _differences(result: Extraction, page: Page) -> None:
    for kind, title in _HEADINGS.items():
        if group := [one for one in result.differences if one.kind == kind and one.place]:
            page.heading(title)
        for one in group:
            place = f"  {one.path}:{one.line} → {one.place}"
            page.line((f"  {one.name}", "bold"), (place, "cyan"), f"  {one.detail}".rstrip())
    if left := [one for one in result.differences if not one.place]:
        page.heading("Left behind", "no chosen config leads to them")
    for (path, kind), same in groupby(left, lambda one: (one.path, one.kind)):
        page.line((f"  {path}", "cyan"), f"  {kind}: {', '.join(one.name for one in same)}")


def _as_data(result: Extraction) -> dict[str, Any]:
    from migrate.report.data import plan_as_data

    data = plan_as_data(result.plan)
    return {
        "format": 1,
        "fork": str(result.fork),
        "version": data["project"]["version"],
        "out": data["project"]["root"],
        "package": result.package,
        "lines": result.lines,
        "configs": list(result.configs),
        "differences": [asdict(one) for one in result.differences],
    } | {key: data[key] for key in ("stack", "outcome", "files", "findings", "next_steps")}
