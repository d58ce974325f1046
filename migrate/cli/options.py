"""The options that say what to migrate to, shared by the commands that plan."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from migrate.errors import UsageError
from migrate.versions import HOPS, STACKS, parse_version

if TYPE_CHECKING:
    from migrate.planner import Options

Command = TypeVar("Command", bound=Callable[..., Any])


def complete_codemod(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    from migrate.registry import load_codemods

    return [codemod.id for codemod in load_codemods() if codemod.id.startswith(start)]


_OPTIONS = (
    click.option(
        "--to",
        "target",
        type=click.Choice([str(hop) for hop in HOPS]),
        help="2: mmcv-full 1.7 and mmdet 2.28. 3 (default): mmengine, mmcv 2 and mmdet 3.",
    ),
    click.option(
        "--from",
        "origin",
        metavar="VERSION",
        help="The mmdet release that the project was written for, if detection is wrong.",
    ),
    click.option(
        "--stack",
        type=click.Choice(STACKS),
        help="With --to 3: OpenMMLab's last releases (official, the default), the maintained onedl "
        "forks, or the newest torch with nothing to compile (portable).",
    ),
    click.option(
        "--upstream",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
        help="An mmdet 2.x checkout or installed package to carry from, instead of a download.",
    ),
    click.option(
        "--only",
        metavar="ID",
        multiple=True,
        shell_complete=complete_codemod,
        help="Run only this codemod. Repeatable.",
    ),
    click.option(
        "--skip",
        metavar="ID",
        multiple=True,
        shell_complete=complete_codemod,
        help="Leave this codemod out. Repeatable.",
    ),
)


def planning_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def release_options(command: Command) -> Command:
    """`--from` and `--stack`."""
    return _OPTIONS[1](_OPTIONS[2](command))


def writing_options(command: Command) -> Command:
    yes = click.option("--yes", "-y", is_flag=True, help="Apply after the report, without asking.")
    return click.option("--dry-run", is_flag=True, help="Only report.")(yes(command))


def read_options(
    target: str | None,
    origin: str | None,
    stack: str | None,
    only: tuple[str, ...],
    skip: tuple[str, ...],
    upstream: Path | None = None,
) -> Options:
    from migrate.planner import Options

    if target == "2" and stack not in (None, "official"):
        raise UsageError(f"--stack {stack} needs --to 3")
    # `--from 2.x` means that the release is unknown, so every change within 2.x is due.
    release = None if origin is None else parse_version(origin.replace(".x", ".0"))
    if release and (release.major > HOPS[-1] or release.epoch):
        raise UsageError(f"there is no mmdet {origin}")
    return Options(int(target) if target else None, release, stack, only, skip, upstream=upstream)
