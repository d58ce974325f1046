"""Settings that the user already wrote in the new form win over what the old ones become."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from migrate.config.loader import Loaded
from migrate.config.overrides import NOTHING
from migrate.config.resolved import Config
from migrate.config.values import origin_of, same
from migrate.config.vocabulary import vocabulary
from migrate.plan import Safety


class Handwritten:
    """The new-form settings of one config, as they were before any codemod.

    The exception is an old setting in a file that inherits the new one: a child overrides its
    bases, whichever way it is spelled.
    """

    def __init__(self, config: Config, file: Loaded) -> None:
        self._config, self._links = config, {link.path: link for link in file.chain}
        #: By the dotted key of the section around them.
        self._written: dict[str, dict[Any, Any]] = defaultdict(dict)
        for key in vocabulary().new_settings(config):
            self._written[key.rpartition(".")[0]][config.key(key)] = _outline(config.find(key))
        self._old = self._old_settings()

    def restore(self) -> None:
        """Put back what a codemod has overwritten while it converted old settings."""
        before, self._old = self._old, self._old_settings()
        converted = {key for key in before if before[key] != self._old.get(key)}
        writers = [path for path, link in self._links.items() if converted & link.file.own.keys()]
        for parent, written in self._written.items():
            section = self._config.find(parent, {}) if parent else self._config
            for at, name, lost in self._restore(section, written, parent, writers):
                message = f"`{name}` is kept as written; the old settings gave `{lost}`"
                fix = "check that this is the value that you want"
                self._config.report(Safety.REVIEW, at, message, fix)

    def _old_settings(self) -> dict[str, str]:
        keys = vocabulary().OLD_SETTINGS.intersection(self._config) if self._written else ()
        return {key: repr(self._config[key]) for key in keys}

    def _restore(
        self, section: dict[Any, Any], written: dict[Any, Any], parent: str, writers: list[str]
    ) -> Iterator[tuple[Any, str, str]]:
        """Yields each conflict: the key, its dotted name, and the value that lost."""
        for key, value in list(written.items()):
            now, name = section.get(key, NOTHING), f"{parent}.{key}".lstrip(".")
            if isinstance(value, dict) and isinstance(now, dict):
                kind, lost = now.get("type"), repr(now)
                conflicts = list(self._restore(now, value, name, writers))
                if kind and kind != now.get("type"):
                    # Another class takes other arguments; parts with a type of their own stay.
                    for part in now.keys() - value.keys():
                        if not (isinstance(now[part], dict) and "type" in now[part]):
                            del now[part]
                    conflicts = [(key, name, lost)]
                yield from conflicts
            elif same(now, value):
                continue
            elif not writers or self._is_overridden(key, now, writers):
                del written[key]
                written.update({} if now is NOTHING else {key: _outline(now)})
            else:
                section[key] = _outline(value)
                if now is not NOTHING:
                    yield key, name, repr(now)

    def _is_overridden(self, key: Any, now: Any, writers: list[str]) -> bool:
        written, moved = origin_of(key), origin_of(now)
        if written is None or written.source.path not in self._links:
            return False
        base = self._links[written.source.path]
        if moved and moved.source.path in writers:
            writers = [moved.source.path]
        return any(base in self._links[path].chain[:-1] for path in writers)


def _outline(value: Any) -> Any:
    """A copy of the dicts alone. A list that is edited in place, as steps are, is not replaced."""
    if not isinstance(value, dict):
        return value
    return {key: _outline(item) for key, item in value.items()}
