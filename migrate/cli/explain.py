"""`migrate explain`."""

import click


@click.command()
@click.argument("codemod_id", metavar="ID")
def explain(codemod_id: str) -> None:
    """Say what a codemod does and why, with examples."""
    from migrate.registry import find_codemod, load_codemods
    from migrate.report.reference import describe

    click.echo(describe(find_codemod(load_codemods(), codemod_id)), nl=False)
