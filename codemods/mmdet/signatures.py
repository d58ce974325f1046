"""The classes that mmdet 3.3 registers, with the arguments that they take."""

import json
from functools import cache
from importlib.resources import files

from codemods.mmdet.imports import CARRIED
from migrate.api import Context


@cache
def signatures(registry: str) -> dict[str, frozenset[str] | None]:
    """By class name; None where any argument is accepted. Written by scripts/signatures.py."""
    table = json.loads(files(__package__).joinpath("signatures.json").read_text(encoding="utf-8"))
    return {
        name: None if names is None else frozenset(names.split())
        for name, names in table[registry].items()
    }


def is_stock(kind: str, context: Context) -> bool:
    return kind in signatures("models") and not is_own_class(kind, context)


def is_own_class(kind: str, context: Context) -> bool:
    """Whether the project defines it. Carried 2.x classes have registries of their own."""
    return any(CARRIED not in info.file.path.split("/") for info in context.classes.named(kind))
