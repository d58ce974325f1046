"""How many public projects come through `upgrade` and `verify` with no hand edit.

    python scripts/first_try.py LIST OUT [--batch N] [--clones DIR] [NAME...]

LIST is a table like scripts/first_try.tsv. Each repository is cloned from GitHub, or from
DIR/owner+name. OUT keeps each migrated tree with its two reports. This runs the projects' code, so
use a machine that you can throw away. It needs `scripts/runtimes.sh v2 v3 onedl`.
"""

import csv
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import click

RUNTIMES = Path(os.environ.get("MMDET_RUNTIMES", "~/.cache/mmdet-runtimes")).expanduser()
MEMORY_BYTES = 10 * 2**30
LIMIT_SECONDS = 1800
#: By the status of the losses.
HOLDS = {"same": "holds", "ok": "holds, but its old form did not run, so nothing was compared"}


def run(*command: object, packages: Path | None = None) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.run(
        list(map(str, command)),
        env=environment | ({"PYTHONPATH": str(packages)} if packages else {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=LIMIT_SECONDS,
    )


def outcome(row: dict[str, str], source: str, out: Path) -> str:
    """One of `HOLDS`, or why the project's config does not hold."""
    shutil.rmtree(out, ignore_errors=True)
    if (cloned := run("git", "clone", "--quiet", "--", source, out / "tree")).returncode:
        return f"it cannot be cloned: {cloned.stderr}"
    project, packages = out / "tree" / row["folder"], out / "packages"
    new, old = (RUNTIMES / name / "bin/python" for name in (row["stack"], "v2"))
    install = (new, "-m", "pip", "install", "--no-deps", "--target", packages)
    if row["packages"] and (installed := run(*install, *row["packages"].split())).returncode:
        return f"its packages cannot be installed: {installed.stderr[-300:]}"
    steps = {
        "upgrade": ["--yes", "--stack", "onedl" if row["stack"] == "onedl" else "official"],
        "verify": ["--python", new, "--old-python", old, "--config", row["config"]],
    }
    for step, options in steps.items():
        command = [sys.executable, "-m", "migrate", step, project, *options, "--format", "json"]
        result = run(*command, packages=packages if step == "verify" else None)
        (out / f"{step}.json").write_text(result.stdout)
        if not result.stdout or (step == "upgrade" and result.returncode > 1):
            return f"{step} exits {result.returncode}: {result.stderr[-300:]}"
    checks = json.loads(result.stdout)["checks"]
    wrong = [one for one in checks if one["status"] in ("failed", "different")]
    losses = next((one["status"] for one in checks if one["check"] == "losses"), "")
    if not wrong and losses in HOLDS:
        return HOLDS[losses]
    named = wrong or [one for one in checks if one["status"] == "not checked"]
    return "; ".join(f"{c['check']} {c['status']}: {c['detail'][:200]}" for c in named[:3])


@click.command(help=__doc__)
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--batch")
@click.option("--clones", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(
    table: Path, out: Path, names: tuple[str, ...], batch: str | None, clones: Path | None
) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    rows = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t", restval=""))
    rows = [r for r in rows if r["name"] in (names or [r["name"]]) and batch in (None, r["batch"])]
    held = 0
    for row in rows:
        source = f"https://github.com/{row['repository']}"
        if clones:
            source = str(clones / row["repository"].replace("/", "+"))
        try:
            result = outcome(row, source, out / row["name"])
        except subprocess.TimeoutExpired:
            result = f"it took more than {LIMIT_SECONDS} seconds"
        held += result in HOLDS.values()
        print(row["name"], " ".join(result.split()), flush=True)
    print(f"{held} of {len(rows)} hold")
    sys.exit(held < len(rows))


if __name__ == "__main__":
    main()
