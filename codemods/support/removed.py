"""Stand-ins for mmcv names that have no successor."""

from __future__ import annotations

from typing import Any, NoReturn


def removed(name: str) -> type:
    """A class that can be imported and subclassed, and that says what is missing when called."""

    def refuse(cls: type, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{name} was removed in mmcv 2 and has no successor")

    return type(name.rpartition(".")[2], (), {"__new__": refuse})
