"""A few configs that together use the project's own classes."""

from dataclasses import dataclass

from codemods.verify.tree import Tree
from migrate.config import typed_dicts
from migrate.config.values import Section
from migrate.project import is_within

MOST = 3


@dataclass(frozen=True)
class Choice:
    configs: list[str]
    uncovered: list[str]
    """The project's own classes that some config names, but none of those chosen."""


def choose_configs(tree: Tree, scope: str) -> Choice:
    """Greedy: own classes count first, then any type that is new; the smallest model wins a tie."""
    types, depths = {}, {}
    for path in (path for path in tree.configs if is_within(path, scope)):
        config = tree.resolved(path)
        if config is None or _trains_a_detector(config):
            stated = (one.get("depth") for one in typed_dicts(config))
            depths[path] = max((one for one in stated if isinstance(one, int)), default=0)
            types[path] = {str(one["type"]).rpartition(".")[2] for one in typed_dicts(config)}
    own = tree.own_classes & set().union(*types.values())
    wanted = own.copy() or set().union(*types.values())
    named = " ".join(tree.workspace.text(path) or "" for path in tree.workspace.matching("README*"))
    chosen: list[str] = []
    while types and len(chosen) < MOST and (wanted or not chosen):
        best = min(
            types, key=lambda p: (-len(types[p] & wanted), depths[p], p not in named, len(p), p)
        )
        chosen.append(best)
        wanted -= types.pop(best)
    return Choice(chosen, sorted(wanted & own))


def _trains_a_detector(config: Section) -> bool:
    """Projects keep configs for mmsegmentation beside their detectors."""
    model = config.get("model")
    has_data = "data" in config or "train_dataloader" in config
    return has_data and isinstance(model, dict) and "decode_head" not in model
