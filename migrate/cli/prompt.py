"""Asking on a terminal whether to apply a plan, with its details a key away."""

import click
from rich.console import Console

from migrate.plan import Plan
from migrate.report import text


def user_agrees(plan: Plan) -> bool:
    parts: list[tuple[str, object, tuple[text.Section, ...]]] = [
        ("findings", plan.findings, (text.findings, text.advice)),
        ("configs", plan.config_changes, (text.config_changes,)),
        ("diffs", plan.edits, (text.diffs,)),
        ("all", plan.edits, text.EVERYTHING),
    ]
    offered = {name: sections for name, content, sections in parts if content}
    menu = ", ".join(f"{click.style(name[0], bold=True)} for {name}" for name in offered)
    click.echo(err=True)
    while True:
        click.echo(f"To read more first, answer {menu}.", err=True)
        question = f"Apply to {len(plan.edits)} files? [y/N]"
        answer = click.prompt(question, "n", show_default=False, err=True).strip().lower()
        if answer in ("y", "yes", "n", "no", ""):
            return answer.startswith("y")
        for name, sections in offered.items():
            if name.startswith(answer):
                console = Console()
                with console.capture() as captured:
                    text.print_sections(plan, console, *sections)
                click.echo_via_pager(captured.get())
