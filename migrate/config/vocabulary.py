"""What the config engine has to be told about the toolbox's settings."""

from collections.abc import Mapping
from typing import Any, Protocol

from migrate.config.resolved import Config
from migrate.scan.recogniser import toolbox_part


class Vocabulary(Protocol):
    #: Top-level keys that only the old series has.
    OLD_SETTINGS: frozenset[str]
    #: Keys, at any depth, that cannot be converted without knowing their values.
    DECIDING_KEYS: frozenset[str]

    def new_settings(self, config: Config) -> list[str]:
        """The dotted keys of a config that only the new series has."""

    def is_setting(self, name: str) -> bool:
        """Whether the toolbox itself reads this top-level name."""

    def is_config(self, values: Mapping[str, Any]) -> bool:
        """Whether the content of a YAML or JSON file is a config of this toolbox."""

    def is_complete(self, config: Mapping[str, Any]) -> bool:
        """Whether a config can be run, rather than being one part, such as a schedule."""


def vocabulary() -> Vocabulary:
    return toolbox_part("vocabulary")
