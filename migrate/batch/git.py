"""The little that a batch does with git. It never pushes."""

import os
import shutil
import subprocess
from pathlib import Path

from migrate.batch.sources import without_credentials
from migrate.errors import MigrateError


def git(folder: Path, *arguments: str) -> str:
    """Hooks stay off: they are the project's code, and could change what was reviewed."""
    command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
    result = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
    )
    if result.returncode:
        lines = result.stderr.decode(errors="replace").strip().splitlines()
        cause = next((line for line in lines if line.startswith("fatal:")), " ".join(lines))
        raise MigrateError(f"git {arguments[0]} failed: {without_credentials(cause)}")
    return os.fsdecode(result.stdout).rstrip("\n")


def clone(url: str, destination: Path) -> None:
    """A clone that is already there is kept: it may hold an earlier run's branch."""
    if destination.exists():
        origin = git(destination, "config", "remote.origin.url")
        if origin != without_credentials(url):
            raise MigrateError(f"{destination} is a clone of {without_credentials(origin)}")
        return
    partial = destination.with_name(f".{destination.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    destination.parent.mkdir(exist_ok=True)
    git(destination.parent, "clone", "--quiet", "--", url, partial.name)
    git(partial, "remote", "set-url", "--", "origin", without_credentials(url))
    partial.rename(destination)


def check_can_commit(root: Path, branch: str) -> None:
    if git(root, "status", "--porcelain"):
        raise MigrateError("its working tree has uncommitted changes; commit or stash them first")
    if git(root, "branch", "--list", branch):
        raise MigrateError(f"it already has a branch named {branch}")
    git(root, "var", "GIT_COMMITTER_IDENT")


def commit_on_branch(root: Path, branch: str, paths: list[str], message: str) -> list[str]:
    """Commit `paths`, and return those left out because git ignores them. Can be repeated."""
    if git(root, "branch", "--show-current") != branch:
        git(root, "switch", "--quiet", "--create", branch)
    listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":/")
    unlisted = set(paths).difference(listed.split("\0"))
    git(root, "update-index", "--add", "--remove", "--", *sorted({*paths} - unlisted))
    if git(root, "diff", "--cached", "--name-only"):
        git(root, "commit", "--quiet", "--message", message)
    return sorted(path for path in unlisted if (root / path).exists())
