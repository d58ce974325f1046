"""A resolved config, as a codemod sees and edits it."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from migrate.config.values import (
    Section,
    Text,
    clone,
    nested,
    origin_of,
    renamed_key,
    stored_key,
    take_over_notes,
)
from migrate.plan import Safety

_ABSENT: Any = object()
Rewording = Callable[[str, bool], str]
"""Given a comment, and whether it is left outside of any setting, the comment to write."""


@dataclass(frozen=True)
class Remark:
    safety: Safety
    path: str
    line: int
    message: str
    fix: str
    subject: Any


class Config(Section):
    """A config with its bases merged in: a plain dict whose values remember their source.

    Move values rather than retype them, and variables, expressions and comments move along.
    The methods take dotted keys such as `"data.train.pipeline"`.
    """

    def __init__(
        self,
        path: str,
        values: dict[str, Any],
        variables: Container[str] = (),
        *,
        shared: bool = False,
    ) -> None:
        super().__init__(values if shared else clone(values))
        self.path = path
        self.is_fragment = False
        """It is a base that holds only part of a config, such as a schedule."""
        self._whole: Config | None = None  # not `self`: a run does not collect cycles
        self.remarks: list[Remark] = []
        self.rewordings: dict[str, Rewording] = {}
        """By a top-level key that goes: what becomes of the comments inside its value."""
        self._variables = variables

    @property
    def whole(self) -> Config:
        """For a fragment, a full config that inherits it: read it for what the part lacks."""
        return self if self._whole is None else self._whole

    @whole.setter
    def whole(self, config: Config) -> None:
        self._whole = config

    def is_variable(self, name: str) -> bool:
        """Whether a file of this config reads the top-level name in an expression."""
        return name in self._variables

    def find(self, key: str, default: Any = None) -> Any:
        value: Any = self
        for name in key.split("."):
            if not isinstance(value, dict) or name not in value:
                return default
            value = value[name]
        return value

    def has(self, key: str) -> bool:
        return self.find(key, _ABSENT) is not _ABSENT

    def take(self, key: str, default: Any = None) -> Any:
        """Remove a key and return its value."""
        parent, name = self._parent(key)
        return parent.pop(name, default)

    def put(self, key: str, value: Any, *, like: object = None, comment: str | None = None) -> None:
        """Set a key, making the dicts above it.

        A new key is written where the old key `like` was (see `key`), with `comment` above it.
        """
        *parents, name = key.split(".")
        section: dict[Any, Any] = self
        for parent in parents:
            if not isinstance(section.get(parent), dict):
                section[renamed_key(like, parent) if section is self else parent] = Section()
            section = section[parent]
        new_key = renamed_key(like, name)
        new_key.comment = comment
        section[new_key] = value

    def move(self, old: str, new: str) -> bool:
        """Move a value to another key, merging it into a dict there. False if `old` is absent."""
        if not self.has(old):
            return False
        like, value = self.key(old), self.take(old)
        if isinstance(value, dict) and isinstance(self.find(new), dict):
            overlay(self.find(new), value)
        else:
            self.put(new, value, like=like)
        return True

    def key(self, key: str) -> Text:
        """The key as it was written, to give to `put` or `report` after it has been removed."""
        parent, name = self._parent(key)
        return stored_key(parent, name)

    def report(self, safety: Safety, at: Any, message: str, fix: str = "") -> None:
        """Record a finding at the line that wrote `at`: a value, a key or a dotted key."""
        places = [self.key(at), self.find(at)] if type(at) is str else [at]
        subject = places[-1]
        if isinstance(subject, dict):
            places = [stored_key(subject, "type"), *places, *subject]
        origin = next(filter(None, map(origin_of, [*places, *nested(subject)])), None)
        path, line = (origin.source.path, origin.node.lineno) if origin else (self.path, 1)
        self.remarks.append(Remark(safety, path, line, message, fix, subject))

    def _parent(self, key: str) -> tuple[dict[Any, Any], str]:
        parents, _, name = key.rpartition(".")
        parent = self.find(parents) if parents else self
        return parent if isinstance(parent, dict) else {}, name


def overlay(section: dict[Any, Any], values: dict[Any, Any]) -> None:
    """Lay `values` over `section` in place, as a child config would."""
    if getattr(values, "replaces_in", None) and isinstance(section, Section):
        section.clear()
        take_over_notes(section, values)
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(section.get(key), dict):
            overlay(section[key], value)
        else:
            section[key] = value
