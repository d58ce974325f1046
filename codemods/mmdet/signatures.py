"""Whose class a `type` in a config stands for."""

from codemods.mmdet.imports import CARRIED
from codemods.mmdet.release import registrations
from codemods.mmdet.target import runtime
from migrate.api import Context


def is_stock(kind: str, context: Context) -> bool:
    return kind in runtime("v3").registered["models"] and not is_own_class(kind, context)


def is_own_class(kind: str, context: Context) -> bool:
    """Whether the project defines it. Carried 2.x classes have registries of their own."""
    own = (one for one in context.classes.named(kind) if CARRIED not in one.file.path.split("/"))
    return any(kind in ([name for _, name in registrations(one.node)] or [kind]) for one in own)
