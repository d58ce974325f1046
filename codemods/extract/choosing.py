"""Which of a fork's configs come along."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from codemods.extract.definitions import ForkDefinitions
from migrate.api import Config, Context, Origin, resolved_configs, typed_dicts
from migrate.config.loader import Loader
from migrate.errors import UsageError


@dataclass(frozen=True)
class Chosen:
    configs: dict[str, Config]
    """With those that they name, such as a teacher's."""
    files: list[str]
    """With their bases."""
    others: int
    """How many whole configs stay behind."""

    @property
    def types(self) -> set[str]:
        return {name for config in self.configs.values() for name in _types(config)}


def choose_configs(scan: Context, definitions: ForkDefinitions, given: list[str]) -> Chosen:
    """By default those that name a class of the fork's own, or a model part that it edited."""
    everything = resolved_configs(scan)
    whole = {
        path: one for path, one in everything.items() if one.has("model.type") and "data" in one
    }
    for path in given:
        if path not in whole:
            raise UsageError(
                f"--config: {path} is no config with a model and data that can be read"
            )

    def origins(value: Any) -> set[Origin]:
        return {one.origin for one in definitions.of_types(_types(value))}

    paths = given or [
        path
        for path, config in whole.items()
        if Origin.OWN in origins(config) or Origin.EDITED in origins(config["model"])
    ]
    if not paths:
        raise UsageError(
            "no config names a class that is this fork's own; choose configs with --config"
        )
    for path in paths:
        paths += [one for one in _texts(everything[path]) if one in everything and one not in paths]
    loader = Loader(scan.read, workspace=scan.workspace)
    files = sorted({one for path in paths for one in loader.ancestors(path)})
    if outside := [path for path in files if path.startswith("../")]:
        raise UsageError(f"{outside[0]} is a base of a chosen config, and lies outside the fork")
    return Chosen({path: everything[path] for path in paths}, files, len(whole.keys() - {*paths}))


def _types(value: Any) -> set[str]:
    found = {str(one["type"]) for one in typed_dicts(value)}
    if isinstance(value, Config):
        policy = str(value.find("lr_config.policy", ""))
        found |= {f"{policy[:1].upper()}{policy[1:]}LrUpdaterHook"}
        found |= {str(value.find("optimizer.constructor"))}
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.removeprefix("./")
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
