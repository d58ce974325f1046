"""What the config engine has to be told about the toolbox's settings."""

from collections.abc import Mapping
from typing import Any, Protocol

from migrate.config.resolved import Config
from migrate.context import Context
from migrate.scan.recogniser import toolbox_part


class Vocabulary(Protocol):
    #: Top-level keys that only the old series has.
    OLD_SETTINGS: frozenset[str]

    def new_settings(self, config: Config) -> list[str]:
        """The dotted keys of a config that only the new series has."""

    def is_setting(self, name: str, scan: Context) -> bool:
        """Whether something outside a config reads this top-level name."""

    def is_complete(self, config: Mapping[str, Any]) -> bool:
        """Whether a config can be run, rather than being one part, such as a schedule."""


def vocabulary() -> Vocabulary:
    return toolbox_part("vocabulary")
