"""Resolving and installing a recipe, with uv."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from migrate.env.recipe import Recipe
from migrate.errors import MigrateError, UsageError
from migrate.interpreter import Interpreter

PROBE_SECONDS = 900


class UvFailed(MigrateError):
    pass


@dataclass(frozen=True)
class Resolution:
    python: str
    has_python: bool
    packages: list[str]
    """Exact, and with all that they need."""
    notes: list[str]


def refuse_if_taken(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise UsageError(f"{folder} exists already; name a new folder, or remove it")
    if not folder.parent.is_dir():
        raise UsageError(f"there is no folder {folder.parent}")


def resolve(recipe: Recipe, extra: Iterable[Requirement]) -> Resolution:
    """Choose every version. `extra` takes the place of what the recipe has of the same name."""
    present = next(filter(_has_python, recipe.pythons), None)
    python = present or recipe.pythons[0]
    options = ["--python-version", python, *recipe.uv_options]
    given = {canonicalize_name(one.name): str(one) for one in extra}
    wanted = [one for one in recipe.stack if _name(one) not in given] + list(given.values())
    _compile(wanted, options)  # so that a fault of the stack is not blamed on the project
    notes = []
    for own in (Requirement(one) for one in recipe.own if _name(one) not in given):
        if any(clause.operator not in (">", ">=", "!=") for clause in own.specifier):
            try:
                _compile([*wanted, str(own)], [*options, "--only-binary", own.name])
            except UvFailed:
                notes.append(
                    f"{own} has no wheel that fits this stack, so its version is left open."
                )
                own.specifier = type(own.specifier)()
        wanted.append(str(own))
    packages = [one for one in _compile(wanted, options) if _name(one) not in recipe.superseded]
    return Resolution(python, bool(present), packages, notes)


def create(folder: Path, recipe: Recipe, resolution: Resolution) -> None:
    """Build beside `folder` and rename, so that it appears whole or not at all."""
    with tempfile.TemporaryDirectory(prefix=".migrate-env-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        _uv("venv", "--quiet", "--relocatable", "--seed", "--python", resolution.python, str(draft))
        install = "pip", "install", "--python", str(draft), "--no-deps", "--requirements", "-"
        _uv(*install, *recipe.uv_options, given=resolution.packages, visible=True)
        (packages,) = draft.glob("lib/python*/site-packages")
        lines = b"".join(os.fsencode(path) + b"\n" for path in recipe.import_paths)
        (packages / "migrated-project.pth").write_bytes(lines)
        draft.replace(folder)


def try_out(folder: Path, recipe: Recipe) -> str:
    python = Interpreter.find(str(folder))
    return python.call(recipe.probe, recipe.probe_request, limit=PROBE_SECONDS)


def _has_python(version: str) -> bool:
    try:
        return bool(_uv("python", "find", "--system", "--no-project", version))
    except UvFailed:
        return False


def _compile(requirements: list[str], options: list[str]) -> list[str]:
    plain = "--quiet", "--no-header", "--no-annotate", "--no-python-downloads"
    return _uv("pip", "compile", "-", *plain, *options, given=requirements).splitlines()


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _uv(*arguments: str, given: Iterable[str] = (), visible: bool = False) -> str:
    """In an empty folder, where no project's settings apply. `visible` shows uv's own progress."""
    with tempfile.TemporaryDirectory(prefix="migrate-uv-") as folder:
        done = subprocess.run(
            [find_uv_bin(), *arguments],
            cwd=folder,
            input="\n".join(given),
            stdout=subprocess.PIPE,
            stderr=None if visible else subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    if done.returncode:
        said = (done.stderr or "its message is above").strip()
        raise UvFailed(f"`uv {' '.join(arguments[:2])}` failed, and nothing was created: {said}")
    return done.stdout
