"""The options of the commands that run code in one of the user's interpreters."""

import click

python_option = click.option(
    "--python", required=True, metavar="NEW", help="The interpreter of the new stack."
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="The form of the result on standard output.",
)
