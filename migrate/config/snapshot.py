"""A value as it was at one moment, though its containers are edited in place afterwards."""

from collections.abc import Iterable
from itertools import chain
from operator import is_
from typing import Any

from migrate.config.values import CONTAINERS

_END = (object(),)


class Watch:
    """Tells whether any of these containers holds other objects than it did, or in another order.

    Every codemod is followed by this question for every config, so no loop here runs in Python.
    """

    def __init__(self, views: list[Iterable[Any]]) -> None:
        self.views = views
        self._held = list(chain.from_iterable(views))

    def is_untouched(self) -> bool:
        return all(map(is_, chain.from_iterable(self.views), self._held))


def views_of(container: dict[Any, Any] | list[Any]) -> tuple[Iterable[Any], ...]:
    is_dict = isinstance(container, dict)
    return (container, container.values(), _END) if is_dict else (container, _END)  # type: ignore[union-attr]


class Snapshot(Watch):
    def __init__(self, key: Any, value: Any) -> None:
        self.key, self.value = key, value
        #: What each dict and list held, by its id.
        self.contents: dict[int, Any] = {}
        self._containers = [value] if isinstance(value, CONTAINERS) else []
        views: list[Iterable[Any]] = []
        for one in self._containers:
            if not isinstance(one, tuple):
                self.contents[id(one)] = one.copy()
                views += views_of(one)
            for item in one.values() if isinstance(one, dict) else one:
                if isinstance(item, CONTAINERS):
                    self._containers.append(item)
        super().__init__(views)

    def untouched_parts(self) -> set[int]:
        """The ids of the containers in which nothing has changed, at any depth."""
        found: set[int] = set()
        for one in reversed(self._containers):
            was = self.contents.get(id(one), one)
            items = one.values() if isinstance(one, dict) else one
            if len(was) != len(one) or not all(map(is_, was, one)):
                continue
            if isinstance(one, dict) and not all(map(is_, was.values(), items)):
                continue
            for item in items:
                if isinstance(item, CONTAINERS) and id(item) not in found:
                    break
            else:
                found.add(id(one))
        return found
