"""Follow `_base_` through a project's files."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from migrate.config.data_files import SUFFIXES, DataSource
from migrate.config.evaluate import Evaluated, base_names, evaluate
from migrate.config.source import ConfigError, Source
from migrate.config.values import Section
from migrate.config.vocabulary import vocabulary
from migrate.workspace import Workspace

_MAX_CHAIN = 50


class MissingBase(ConfigError):
    """`_base_` names a file that the project does not hold."""


class ClosedBase(MissingBase):
    """`_base_` names a file where nothing is edited, such as a submodule."""


class PackageBase(ConfigError):
    """`_base_` names a config of an installed package (`mmdet::...`), as only mmengine allows."""


@dataclass(frozen=True, eq=False)
class Loaded:
    path: str
    bases: tuple[Loaded, ...]
    file: Evaluated

    @property
    def chain(self) -> list[Loaded]:
        """This file and all that it inherits, bases first."""
        return [*self._inherited, self]

    @cached_property
    def _inherited(self) -> list[Loaded]:
        return list({link.path: link for base in self.bases for link in base.chain}.values())

    @cached_property
    def is_complete(self) -> bool:
        return vocabulary().is_complete(self.file.resolved)


@dataclass
class _Versions:
    """The texts that one file has had, and what each gave on top of its bases."""

    sources: dict[str, Source] = field(default_factory=dict)
    loaded: dict[tuple[Source, tuple[Loaded, ...]], Loaded | ConfigError] = field(
        default_factory=dict
    )


class Loader:
    """Evaluates each text once for as long as it and its bases stay the same."""

    def __init__(
        self,
        read: Callable[[str], str | None],
        sharing: Loader | None = None,
        workspace: Workspace | None = None,
    ) -> None:
        """With a `workspace`, links are followed."""
        self._read, self._workspace = read, workspace
        self._versions: dict[str, _Versions] = (
            sharing._versions if sharing else defaultdict(_Versions)
        )

    def load(self, path: str) -> Loaded:
        return self._load(path, (), {})

    def ancestors(self, path: str) -> set[str]:
        """The files of the project that a config inherits, even if it cannot be loaded."""
        found, waiting = set(), [path]
        while waiting:
            if (named := waiting.pop()) not in found:
                found.add(named)
                with suppress(ConfigError):
                    waiting += [_beside(named, name) for name, _ in base_names(self._open(named))]
        return set(map(self._real, found))

    def _real(self, path: str) -> str:
        return self._workspace.real_path(path) if self._workspace else path

    def _open(self, path: str) -> Source:
        text = self._read(self._real(path))
        if text is None:
            raise ConfigError(path, 1, "it cannot be read")
        return self.source(self._real(path), text)

    def _load(self, path: str, children: tuple[str, ...], done: dict[str, Loaded]) -> Loaded:
        if path not in done:
            source = self._open(path)
            bases = [self._base(path, *entry, children, done) for entry in base_names(source)]
            done[path] = self.link(source, tuple(bases))
        return done[path]

    def source(self, path: str, text: str) -> Source:
        sources = self._versions[path].sources
        if text not in sources:
            sources[text] = (DataSource if path.endswith(SUFFIXES) else Source)(path, text)
        return sources[text]

    def forget_others(self, paths: Iterable[str], kept: Iterable[Loaded]) -> None:
        """Free the evaluations of these files, but for `kept`: an old text has a large tree."""
        links = {link for one in kept for link in one.chain}
        sources = {link.file.source for link in links}
        for known in (self._versions[path] for path in paths):
            known.sources = {text: one for text, one in known.sources.items() if one in sources}
            known.loaded = {key: one for key, one in known.loaded.items() if one in links}

    def link(self, source: Source, bases: tuple[Loaded, ...]) -> Loaded:
        loaded = self._versions[source.path].loaded
        if (source, bases) not in loaded:
            try:
                file = evaluate(source, inherit(source, bases))
                loaded[source, bases] = Loaded(source.path, bases, file)
            except ConfigError as error:
                loaded[source, bases] = error
        if isinstance(result := loaded[source, bases], ConfigError):
            raise result
        return result

    def _base(
        self, path: str, name: str, line: int, children: tuple[str, ...], done: dict[str, Loaded]
    ) -> Loaded:
        if "::" in name:
            raise PackageBase(path, line, f"its base `{name}` belongs to an installed package")
        base = _beside(path, name)
        if base.startswith(("../", "/", "~")):
            raise MissingBase(path, line, f"its base `{name}` is outside the project")
        if not base.endswith((".py", *SUFFIXES)):
            raise ConfigError(path, line, f"its base `{name}` is no Python, YAML or JSON file")
        real = self._real(base)
        if self._read(real) is None:
            if reason := self._workspace and self._workspace.why_not_entered(real):
                raise ClosedBase(path, line, f"its base `{name}` is not migrated ({reason})")
            raise MissingBase(path, line, f"its base `{name}` does not exist")
        trail = (*children, path)
        if base in trail:
            cycle = " -> ".join([*trail[trail.index(base) :], base])
            raise ConfigError(path, line, f"`_base_` forms a cycle: {cycle}")
        if len(trail) > _MAX_CHAIN:
            raise ConfigError(path, line, f"`_base_` is more than {_MAX_CHAIN} files deep")
        loaded = self._load(base, trail, done)
        # The loaders count `..` from the link, so one file can have two sets of bases.
        with suppress(MissingBase):
            if self._load(real, trail, done) is loaded:
                return loaded
        raise ClosedBase(path, line, f"its base `{name}` inherits other files through the link")


def _beside(path: str, name: str) -> str:
    name = re.sub(r"^\{\{\s*fileDirname\s*\}\}", ".", name)
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def inherit(source: Source, bases: tuple[Loaded, ...]) -> Section:
    inherited = Section()
    for base in bases:
        if duplicates := sorted(inherited.keys() & base.file.resolved.keys()):
            line = base_names(source)[0][1]
            raise ConfigError(source.path, line, f"two of its bases define `{duplicates[0]}`")
        inherited.update(base.file.resolved)
    return inherited
