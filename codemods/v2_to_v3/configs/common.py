"""What the config codemods of this hop share."""

from typing import Any

from migrate.api import Config, Shape

#: A fork keeps its own models and data code, so most of these codemods pass it by.
ON_STOCK_MMDET = (Shape.CONFIGS, Shape.PLUGIN)


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def picked(source: dict[str, Any], *names: str, **renamed: str) -> dict[str, Any]:
    """The entries that `source` has among `names`, and among `new="old"` under the new name."""
    wanted = {**{name: name for name in names}, **renamed}
    return {new: source[old] for new, old in wanted.items() if old in source}


def drop(section: dict[str, Any], *names: str) -> None:
    for name in names:
        section.pop(name, None)


def by_iteration(config: Config) -> bool:
    """Whether training is counted in iterations, in either spelling."""
    loop = config.find("runner.type") or config.find("train_cfg.type") or ""
    return "IterBased" in str(loop)
