"""`migrate codemods`."""

import json

import click


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    show_default=True,
    help="markdown is the whole reference, with examples.",
)
def codemods(form: str) -> None:
    """List the codemods in the order in which they run."""
    from migrate.registry import load_codemods
    from migrate.report.reference import describe, facts

    installed = load_codemods()
    if form == "json":
        click.echo(json.dumps([facts(codemod) for codemod in installed], indent=2))
    elif form == "markdown":
        click.echo("\n".join(["# Codemods\n", *map(describe, installed)]), nl=False)
    else:
        width = max((len(codemod.id) for codemod in installed), default=0)
        for one in installed:
            click.echo(f"{one.id:<{width}}  {one.version:<5} {one.safety.value:<7} {one.summary}")
