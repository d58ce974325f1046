"""Cloning a batch's git URLs."""

import shutil
from pathlib import Path

from migrate.errors import MigrateError
from migrate.store.git import git, without_credentials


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
