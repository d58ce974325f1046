"""A few configs that together use the project's own classes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from migrate.config import typed_dicts
from migrate.project.model import is_within
from migrate.verify.tree import Tree

MOST = 3


@dataclass(frozen=True)
class Choice:
    configs: list[str]
    uncovered: list[str]
    """The project's own classes that some config names, but none of those chosen."""


def choose_configs(tree: Tree, scope: str, stock_classes: Collection[str]) -> Choice:
    """Greedy: own classes count first, then any type that is new; the plainest name wins a tie."""
    types = {}
    for path in (path for path in tree.configs if is_within(path, scope)):
        config = tree.resolved(path)
        if config is None or ("model" in config and {"data", "train_dataloader"} & config.keys()):
            types[path] = {str(one["type"]).rpartition(".")[2] for one in typed_dicts(config)}
    own = set(tree.registered_classes)
    if tree.project.package_path:
        own = own.difference(stock_classes)
    own &= set().union(*types.values())
    wanted = own.copy() or set().union(*types.values())
    named = " ".join(tree.workspace.text(path) or "" for path in tree.workspace.matching("README*"))
    chosen: list[str] = []
    while types and len(chosen) < MOST and (wanted or not chosen):
        best = min(types, key=lambda p: (-len(types[p] & wanted), p not in named, len(p), p))
        chosen.append(best)
        wanted -= types.pop(best)
    return Choice(chosen, sorted(wanted & own))
