"""Time a dry run of PROJECT beside one idle libcst pass over the same files.

Each measurement is a fresh process on one core. Rounds alternate, and the best of each counts.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

MIGRATE = (sys.executable, "-m", "migrate")
IDLE_PASS = """
import pathlib, sys, libcst
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    libcst.parse_module(path.read_bytes()).visit(libcst.CSTTransformer()).code
"""
COPIES = 10


def measure(*command: str | Path, cores: int = 1) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start = time.monotonic()
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise click.ClickException(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024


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
    commands: dict[str, tuple[str | Path, ...]] = {
        "idle libcst pass": (sys.executable, "-c", IDLE_PASS, project),
        "dry run to 3": (*MIGRATE, "upgrade", project, "--dry-run"),
        "--help": (*MIGRATE, "--help"),
    }
    runs = [{name: measure(*command) for name, command in commands.items()} for _ in range(rounds)]
    best = {name: min(run[name] for run in runs) for name in commands}
    for name, (seconds, _, megabytes) in best.items():
        click.echo(f"{name:<20}{seconds:6.2f} CPU s {megabytes:6.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        if scale:
            large = enlarged(project, Path(folder, "large"))
            seconds, _, megabytes = measure(*MIGRATE, "upgrade", large, "--dry-run")
            ratio = seconds / best["dry run to 3"][0]
            click.echo(
                f"{'ten times the files':<20}{seconds:6.2f} CPU s {megabytes:6.0f} MB  {ratio:.1f}x"
            )
        if batch:
            copies = [
                shutil.copytree(project, Path(folder, name), symlinks=True) for name in "abcd"
            ]
            command = (*MIGRATE, "batch", *map(str, copies), "--out", f"{folder}/out")
            one, two = (measure(*command, f"-j{cores}", cores=cores)[1] for cores in (1, 2))
            click.echo(
                f"batch of four: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}x"
            )


if __name__ == "__main__":
    main()
