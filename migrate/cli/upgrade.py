"""`migrate upgrade`."""

from __future__ import annotations

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli.interpreter_options import native_options, read_interpreters
from migrate.cli.options import planning_options, read_options, writing_options
from migrate.errors import MigrateError, UsageError

if TYPE_CHECKING:
    from migrate.plan import Plan
    from migrate.store.branch import Branch


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@planning_options
@native_options
@writing_options
@click.option(
    "--commit", is_flag=True, help="Apply on a new git branch, one commit for each codemod."
)
@click.option(
    "--branch", "name", metavar="NAME", help="With --commit. [default: migrate-to-3, or -2]"
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "patch", "json", "markdown"]),
    default="text",
    show_default=True,
    help="The form of the report on standard output.",
)
@click.option(
    "--report",
    "page",
    metavar="FILE.html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report as a page to review in a browser.",
)
def upgrade(
    path: Path,
    native: bool,
    python: str | None,
    old_python: str | None,
    dry_run: bool,
    yes: bool,
    commit: bool,
    name: str | None,
    form: str,
    page: Path | None,
    **planning: Any,
) -> None:
    """Show what migrating PATH would change, then apply it.

    PATH is a project, a folder in one, or one config. On a terminal you are asked before anything
    is written; elsewhere only --yes writes. The project's code is run only with --python.
    """
    from migrate.cli.progress import progress_bar
    from migrate.cli.prompt import user_agrees
    from migrate.planner import make_plan, without_collecting_cycles
    from migrate.project import Proofs
    from migrate.report.outline import printable
    from migrate.scan.recogniser import toolbox_part
    from migrate.scan.root import locate
    from migrate.scan.settings import read_settings
    from migrate.store.branch import Branch, check_name
    from migrate.store.undo import recover, refuse_if_interrupted

    if dry_run and yes:
        raise UsageError("--dry-run and --yes exclude each other")
    if page and (page.suffix.lower() not in (".html", ".htm") or not page.parent.is_dir()):
        raise UsageError("--report takes a name that ends in .html, in a folder that exists")
    if name is not None and not commit:
        raise UsageError("--branch needs --commit")
    if name is not None:
        check_name(name)
    options = replace(read_options(**planning), native=Proofs() if native else None)
    if native and options.target == 2:
        raise UsageError("--native needs --to 3")
    pythons = read_interpreters(native, python, old_python)
    root, _ = locate(path)
    if yes and recover(root):
        click.echo("An earlier run was interrupted while writing; it has been undone.", err=True)
    refuse_if_interrupted(root)
    branch = None
    if commit:
        branch = Branch(root, name or f"migrate-to-{options.target or read_settings(root).target}")
        branch.check()

    if pythons:
        plan = toolbox_part("proof")(
            path, options, *pythons, lambda step: click.echo(printable(step), err=True)
        )
        proving = ("--python", str(pythons[0].path), "--old-python", str(pythons[1].path))
        plan = replace(plan, flags=(*options.as_flags(), *proving))
    else:
        # Until the end: the report would otherwise pay for collecting what planning has left.
        click.get_current_context().with_resource(without_collecting_cycles())
        with progress_bar() as advance:
            plan = make_plan(path, options, advance)
    if branch:
        paths = [edit.path for edit in plan.edits]
        branch.check(paths)
        if paths and len(branch.ignored(paths)) == len(paths):
            raise MigrateError(f"the repository in {branch.top} ignores this project")
        named = ("--branch", name) if name else ()
        plan = replace(plan, flags=(*(plan.flags or ()), "--commit", *named))
    on_terminal = sys.stdout.isatty()
    asks = bool(plan.edits and on_terminal and sys.stdin and sys.stdin.isatty())
    asks = asks and not (yes or dry_run)
    is_brief = on_terminal and form == "text" and bool(plan.edits)
    _show(replace(plan, flags=None) if yes or asks else plan, form, is_brief)
    if page:
        from migrate.report.html import write_review_page

        write_review_page(replace(plan, flags=None) if yes else plan, page)
    applied = bool(plan.edits) and (yes or (asks and user_agrees(plan)))
    if applied:
        done = _apply(plan, branch)
        if is_brief:
            _show_what_is_left(plan)
        click.echo(done, err=True)
    elif plan.edits:
        if is_brief and not asks:
            click.echo("\nFor the whole report, add `| less` or `--report review.html`.", err=True)
        click.echo("Nothing was written. Add --yes to apply.", err=True)
    sys.exit(plan.exit_status(applied))


def _apply(plan: Plan, branch: Branch | None) -> str:
    """Returns what to tell the user."""
    from migrate.report.commits import plan_as_commits
    from migrate.report.outline import printable
    from migrate.store.apply import apply_plan
    from migrate.store.undo import undo_last

    if not branch:
        apply_plan(plan)
        return f"Wrote {len(plan.edits)} files. `migrate undo` restores them."
    paths = [edit.path for edit in plan.edits]
    branch.check(paths)  # again, since the question may have stood for long
    tip = branch.write_commits(plan_as_commits(plan))
    apply_plan(plan)
    try:
        branch.switch(tip, paths)
    except MigrateError as error:
        undo_last(plan.project.root)
        raise MigrateError(f"nothing was changed: {error}") from None
    done = f"Wrote {len(paths)} files, and committed them. You are on the branch {branch.name}."
    if ignored := branch.ignored([edit.path for edit in plan.edits if edit.new is not None]):
        done += f"\nLeft out is what git ignores: {printable(', '.join(ignored))}"
    return done


def _show(plan: Plan, form: str, is_brief: bool) -> None:
    from rich.console import Console

    from migrate.report.data import plan_as_data
    from migrate.report.markdown import render_markdown
    from migrate.report.patch import patch_folder, render_patch
    from migrate.report.text import print_findings, print_first_screen, print_report

    if form == "patch":
        click.echo(render_patch(plan), nl=False)
        if (folder := patch_folder(plan)) != plan.project.root:
            click.echo(f"Apply this patch in {folder}.", err=True)
        # A patch has no room for findings, and they must not go unseen.
        print_findings(plan, Console(stderr=True))
    elif form == "json":
        click.echo(json.dumps(plan_as_data(plan), indent=2))
    elif form == "markdown":
        click.echo(render_markdown(plan).encode(), nl=False)
    else:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        if is_brief:
            # Below it: the question, or how the run ended and the shell's prompt.
            print_first_screen(plan, Console(), lines_below=4)
        else:
            print_report(plan, Console())
    sys.stdout.flush()


def _show_what_is_left(plan: Plan) -> None:
    """The summary has no room for fixes, and a later run will not raise every finding again."""
    from rich.console import Console

    from migrate.plan import Safety
    from migrate.report.text import print_findings

    click.echo()
    left = tuple(one for one in plan.findings if one.safety is not Safety.SAFE)
    print_findings(replace(plan, findings=left), Console())
