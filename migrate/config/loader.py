"""Follow `_base_` through a project's files."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from migrate.config.evaluate import Evaluated, base_names, evaluate
from migrate.config.source import ConfigError, Source
from migrate.config.values import Section

_MAX_CHAIN = 50


class MissingBase(ConfigError):
    """`_base_` names a file that the project does not hold."""


class PackageBase(ConfigError):
    """`_base_` names a config of an installed package (`mmdet::...`), as only mmengine allows."""


@dataclass(frozen=True, eq=False)
class Loaded:
    path: str
    bases: tuple[Loaded, ...]
    file: Evaluated

    @cached_property
    def chain(self) -> list[Loaded]:
        """This file and all that it inherits, bases first."""
        found = {link.path: link for base in self.bases for link in base.chain}
        return [*found.values(), self]


class Loader:
    """Evaluates each text once for as long as it and its bases stay the same."""

    def __init__(self, read: Callable[[str], str | None], sharing: Loader | None = None) -> None:
        self._read = read
        self._sources: dict[tuple[str, str], Source] = sharing._sources if sharing else {}
        self._loaded: dict[tuple[Source, tuple[Loaded, ...]], Loaded | ConfigError]
        self._loaded = sharing._loaded if sharing else {}

    def load(self, path: str) -> Loaded:
        return self._load(path, (), {})

    def _load(self, path: str, children: tuple[str, ...], done: dict[str, Loaded]) -> Loaded:
        if path in done:
            return done[path]
        text = self._read(path)
        if text is None:
            raise ConfigError(path, 1, "it cannot be read")
        source = self.source(path, text)
        bases = [self._base(path, name, line, children, done) for name, line in base_names(source)]
        done[path] = self.link(source, tuple(bases))
        return done[path]

    def source(self, path: str, text: str) -> Source:
        if (path, text) not in self._sources:
            self._sources[path, text] = Source(path, text)
        return self._sources[path, text]

    def link(self, source: Source, bases: tuple[Loaded, ...]) -> Loaded:
        if (source, bases) not in self._loaded:
            try:
                file = evaluate(source, inherit(source, bases))
                self._loaded[source, bases] = Loaded(source.path, bases, file)
            except ConfigError as error:
                self._loaded[source, bases] = error
        result = self._loaded[source, bases]
        if isinstance(result, ConfigError):
            raise result
        return result

    def _base(
        self, path: str, name: str, line: int, children: tuple[str, ...], done: dict[str, Loaded]
    ) -> Loaded:
        if "::" in name:
            raise PackageBase(path, line, f"its base `{name}` belongs to an installed package")
        base = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        if base.startswith(("../", "/", "~")):
            raise MissingBase(path, line, f"its base `{name}` is outside the project")
        if not base.endswith(".py"):
            raise ConfigError(path, line, f"its base `{name}` is not a Python file")
        if self._read(base) is None:
            raise MissingBase(path, line, f"its base `{name}` does not exist")
        trail = (*children, path)
        if base in trail:
            cycle = " -> ".join([*trail[trail.index(base) :], base])
            raise ConfigError(path, line, f"`_base_` forms a cycle: {cycle}")
        if len(trail) > _MAX_CHAIN:
            raise ConfigError(path, line, f"`_base_` is more than {_MAX_CHAIN} files deep")
        return self._load(base, trail, done)


def inherit(source: Source, bases: tuple[Loaded, ...]) -> Section:
    inherited = Section()
    for base in bases:
        if duplicates := sorted(inherited.keys() & base.file.resolved.keys()):
            line = base_names(source)[0][1]
            raise ConfigError(source.path, line, f"two of its bases define `{duplicates[0]}`")
        inherited.update(base.file.resolved)
    return inherited
