"""Registries that hold this project's classes, whatever else is installed or in scope."""

from __future__ import annotations

import sys
from contextlib import contextmanager
from typing import Any, Iterator, Mapping

import mmengine


class Registry(mmengine.Registry):
    """mmengine's registry, less its scope switching, and with the bare decorator of old."""

    def __init__(
        self, name: str, build_func: Any = None, parent: Any = None, scope: str | None = None
    ) -> None:
        scope = scope or sys._getframe(1).f_globals["__name__"].split(".")[0]
        super().__init__(name, build_func, parent, scope)

    def register_module(self, name: Any = None, force: bool = False, module: Any = None) -> Any:
        if isinstance(name, type):
            name, module = None, name
        return super().register_module(name, force, module)

    def import_from_location(self) -> None:
        """Under the scope "mmdet", mmengine would call a function that only mmdet 3 has."""

    @contextmanager
    def switch_scope_and_registry(self, scope: str | None) -> Iterator[Registry]:
        """mmengine would build the default scope's class of the same name."""
        yield self


def obj_from_dict(
    info: Mapping[str, Any], parent: Any = None, default_args: Mapping[str, Any] | None = None
) -> Any:
    """Build ``info['type']``, a class or the name of one in the module ``parent``."""
    arguments = {**(default_args or {}), **info}
    kind = arguments.pop("type")
    if isinstance(kind, str):
        kind = sys.modules[kind] if parent is None else getattr(parent, kind)
    return kind(**arguments)
