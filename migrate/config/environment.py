"""Values that only running a config would give, such as `os.environ['DATA']`."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

OPEN, CLOSE = "⟦", "⟧"


def _operator(template: str) -> Callable[[Any, Any], Expression]:
    return lambda self, other: Expression.of(template, self, other)


class Expression(str):
    """A value that depends on the environment, as the code that gives it.

    It equals no plain value, arithmetic on it gives another expression, and it is written back
    as code.
    """

    origin: Any = None

    @classmethod
    def of(cls, template: str, *values: Any) -> Expression:
        """`Expression.of("max({}, {})", a, b)`"""
        code = template.format(*(f"({as_code(value)})" for value in values))
        return cls.from_node(ast.parse(code, mode="eval").body)

    @classmethod
    def from_node(cls, node: ast.AST) -> Expression:
        return cls(OPEN + ast.unparse(node) + CLOSE)

    @property
    def code(self) -> str:
        return self[1:-1]

    def __round__(self, digits: int | None = None) -> Expression:
        return (
            self.of("round({})", self) if digits is None else self.of("round({}, {})", self, digits)
        )

    __add__, __radd__ = _operator("{0} + {1}"), _operator("{1} + {0}")
    __sub__, __rsub__ = _operator("{0} - {1}"), _operator("{1} - {0}")
    __mul__, __rmul__ = _operator("{0} * {1}"), _operator("{1} * {0}")
    __truediv__, __rtruediv__ = _operator("{0} / {1}"), _operator("{1} / {0}")


def is_expression(value: Any) -> bool:
    """By its content, which outlasts `str` and the methods of strings."""
    return isinstance(value, str) and value.startswith(OPEN) and value.endswith(CLOSE)


def as_code(value: Any) -> str:
    """Code that gives a value in any file, with modules under their own names."""
    if is_expression(value):
        return value[1:-1]
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_code(k)}: {as_code(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = "".join(f"{as_code(item)}, " for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, PurePosixPath):
        return f"pathlib.Path({str(value)!r})"
    is_special = isinstance(value, float) and not math.isfinite(value)
    return f"float('{value}')" if is_special else repr(value)
