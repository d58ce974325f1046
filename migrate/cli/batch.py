"""`migrate batch`."""

from __future__ import annotations

import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.options import planning_options, read_options, writing_options
from migrate.errors import UsageError

if TYPE_CHECKING:
    from migrate.batch.records import Result


@click.command()
@click.argument("projects", metavar="[PATH | GIT_URL]...", nargs=-1)
@click.option(
    "--manifest",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file with one folder or git URL a line; # starts a comment.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Gets index.html, summary.json, each project's report and patch, and the clones.",
)
@planning_options
@writing_options
@click.option("--branch", metavar="NAME", help="With --yes: commit the result on this new branch.")
@click.option("--commit", is_flag=True, help="With --branch: one commit for each codemod.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="Projects at a time. [default: cores]")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=900,
    show_default=True,
    help="The time limit for each project.",
)
def batch(
    projects: tuple[str, ...],
    manifest: Path | None,
    out: Path,
    dry_run: bool,
    yes: bool,
    branch: str | None,
    commit: bool,
    jobs: int | None,
    timeout: float,
    **planning: Any,
) -> None:
    """Migrate many projects. Without --yes, only report on them.

    A project that fails is recorded, and the others go on. If the batch is interrupted, the same
    command resumes it. Nothing is ever pushed.
    """
    from migrate.batch.records import Job
    from migrate.batch.runner import run_batch
    from migrate.batch.sources import gather_sources
    from migrate.cli.progress import progress_bar
    from migrate.planner import check_codemod_names
    from migrate.store.branch import check_name

    if dry_run and yes:
        raise UsageError("--dry-run and --yes exclude each other")
    if commit and branch is None:
        raise UsageError("--commit needs --branch NAME")
    if branch is not None and not yes:
        raise UsageError("--branch commits the migration, so it needs --yes")
    if branch is not None:
        check_name(branch)
    if math.isnan(timeout):
        raise UsageError("--timeout takes a number of seconds")
    options = read_options(**planning)
    check_codemod_names(options)
    sources = gather_sources(projects, manifest)
    work = [Job(source, out, options, yes, branch, commit) for source in sources]
    with progress_bar() as advance:
        done: list[Result] = []

        def show(result: Result) -> None:
            done.append(result)
            print(_line(result), flush=True)
            advance("projects", len(done), len(work))

        advance("projects", 0, len(work))
        results = run_batch(work, out, jobs or os.cpu_count() or 1, timeout, show)
    click.echo(f"The index is {out / 'index.html'}", err=True)
    sys.exit(max(result.exit_status for result in results))


def _line(result: Result) -> str:
    from migrate.report.outline import printable

    counts = f"{result.changes} files, {result.manual} manual, {result.review} review"
    if result.ignored:
        counts += f"; not committed, as git ignores them: {', '.join(result.ignored)}"
    return printable(f"{result.status:<10}{result.name}: {result.error or counts}")
