"""`migrate env`."""

import sys
import textwrap
from pathlib import Path

import click
from packaging.requirements import Requirement

from migrate.errors import ExitStatus


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--old", is_flag=True, help="The stack that the project came from, to compare with.")
@click.option("--torch", metavar="VERSION", help="This torch, such as 2.10, and not the default.")
@click.option(
    "--device",
    type=click.Choice(["cuda", "cpu"]),
    default="cuda",
    show_default=True,
    help="cpu takes torch without CUDA, a much smaller download, from PyTorch's own index.",
)
@click.option(
    "--with",
    "extra",
    metavar="REQUIREMENT",
    multiple=True,
    type=Requirement,
    help="Also install this, in place of the project's requirement of that name. Repeatable.",
)
@click.option(
    "--wheels",
    metavar="FOLDER|URL",
    help="Where to find compiled wheels, such as your own build, and not at their usual address.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be installed.")
def env(
    path: Path,
    folder: Path,
    old: bool,
    torch: str | None,
    device: str,
    extra: tuple[Requirement, ...],
    wheels: str | None,
    dry_run: bool,
) -> None:
    """Create DIR/bin/python, with the stack that PATH was migrated to and its requirements.

    It ends by importing the project and building one config, which RUNS THE PROJECT'S CODE.

    Exit status: 1 if the environment is complete but the project fails in it; 3 if it could not be
    created, and then DIR is not left behind.
    """
    from migrate.env.create import create, refuse_if_taken, resolve, try_out
    from migrate.env.recipe import Request
    from migrate.interpreter import CallFailed
    from migrate.report.outline import printable
    from migrate.scan.recogniser import toolbox_part

    def say(text: str) -> None:
        click.echo("\n".join(map(printable, text.split("\n"))))

    folder = folder.expanduser().absolute()
    refuse_if_taken(folder)
    if wheels and Path(wheels).is_dir():
        wheels = str(Path(wheels).resolve())
    recipe = toolbox_part("environment")(Request(path, old, torch, device == "cpu", wheels))
    say(f"Choosing versions for {recipe.title}...")
    resolution = resolve(recipe, extra)
    python = f"Python {resolution.python}" + (
        "" if resolution.has_python else " (to be downloaded)"
    )
    say(f"{python} and {len(resolution.packages)} packages, downloaded unless uv has them:")
    names = ", ".join(one.partition(" @ ")[0] for one in resolution.packages)
    say(textwrap.indent(textwrap.fill(names, 96, break_on_hyphens=False), "  "))
    for note in (*recipe.notes, *resolution.notes):
        say(note)
    if dry_run:
        say("Nothing was created.")
        return
    create(folder, recipe, resolution)
    say(f"Created {folder / 'bin/python'}. Trying it...")
    try:
        say(try_out(folder, recipe))
    except CallFailed as error:
        say(f"The environment is complete, but the trial failed: {error}")
        say(f"To add a package: {folder / 'bin/python'} -m pip install NAME")
        sys.exit(ExitStatus.PENDING)
