"""Time a dry run of PROJECT beside pyupgrade on the same files.

Each measurement is a fresh process. What is compared shares one core at the same time, so that a
machine whose speed drifts slows both sides alike.
"""

import compileall
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

MIGRATE = (sys.executable, "-m", "migrate")
PYUPGRADE = (sys.executable, "-m", "pyupgrade", "--py310-plus")
PYUPGRADE_RUNS = 2  # to share the core for as long as the dry run takes
COPIES = 10
Command = tuple[str | Path, ...]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} CPU s {self.megabytes:5.0f} MB"


def measure(command: Command, cores: int = 1) -> Cost:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    start = time.monotonic()
    process = subprocess.Popen(
        ("taskset", "-c", allowed, *command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise click.ClickException(f"{' '.join(map(str, command))} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


def side_by_side(command: Command, references: list[Command]) -> tuple[Cost, Cost]:
    """The cost of `command`, and the mean cost of `references`, run in turn meanwhile."""
    with ThreadPoolExecutor(1) as pool:
        cost = pool.submit(measure, command)
        runs = [measure(reference) for reference in references]
    return cost.result(), Cost(*(sum(column) / len(runs) for column in zip(*runs, strict=True)))


def pyupgrade_on_copy(project: Path, folder: str) -> Command:
    """It has no dry run, and has less to do on files that it has already rewritten."""
    copy = Path(tempfile.mkdtemp(dir=folder), project.name)
    shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    return (*PYUPGRADE, *sorted(copy.rglob("*.py")))


def enlarged(project: Path, destination: Path) -> Path:
    """The project with ten times its Python files: each folder of them is there ten times."""
    shutil.copytree(project, destination, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for folder in project.iterdir():
        if folder.is_dir() and any(folder.rglob("*.py")):
            for copy in range(1, COPIES):
                shutil.copytree(folder, destination / f"{folder.name}{copy}", symlinks=True)
    for copy in range(1, COPIES):
        for path in destination.glob(f"*{copy}/**/*.py"):
            # Its own package, and texts that no cache has seen.
            text = path.read_bytes().replace(b"mmdet.", b"mmdet%d." % copy)
            path.write_bytes(text + b"\n# copy %d\n" % copy)
    return destination


@click.command(help=__doc__)
@click.argument("project", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--rounds", default=3)
@click.option("--scale", is_flag=True, help="Also time ten times the files.")
@click.option("--batch", is_flag=True, help="Also time a batch of four on one core and on two.")
def main(project: Path, rounds: int, scale: bool, batch: bool) -> None:
    dry_run = (*MIGRATE, "upgrade", project, "--dry-run")
    if not importlib.util.find_spec("pyupgrade"):
        raise click.ClickException("install pyupgrade, which is the reference")
    for package in ("migrate", "codemods"):  # as pip does, and has done for pyupgrade
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            references = [pyupgrade_on_copy(project, folder) for _ in range(PYUPGRADE_RUNS)]
            ours, theirs = side_by_side(dry_run, references)
            click.echo(f"dry run {ours}   pyupgrade {theirs}   {ours.cpu / theirs.cpu:.2f}x")
        click.echo(f"--help  {measure((*MIGRATE, '--help'))}")
        if scale:
            large = enlarged(project, Path(folder, "large"))
            ten, one = side_by_side((*MIGRATE, "upgrade", large, "--dry-run"), [dry_run] * COPIES)
            click.echo(f"ten times the files {ten}   {ten.cpu / one.cpu:.1f}x")
        if batch:
            copies = [shutil.copytree(project, Path(folder, n), symlinks=True) for n in "abcd"]
            command = (*MIGRATE, "batch", *map(str, copies), "--out", f"{folder}/out")
            for _ in range(rounds):
                slow, fast = (measure((*command, f"-j{n}"), cores=n).wall for n in (1, 2))
                times = f"{slow:.1f} s on one core, {fast:.1f} s on two"
                click.echo(f"batch of four: {times}   {slow / fast:.2f}x")


if __name__ == "__main__":
    main()
