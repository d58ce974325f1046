"""The operators, functions and methods that a config may use, each with a bound on its cost."""

from __future__ import annotations

import ast
import copy
import math
import operator
import posixpath
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from migrate.config.values import Items, Section, clone

MAX_SIZE = 200_000
MAX_DEPTH = 60
_MAX_BITS = 4096
_SEQUENCES = (str, bytes, list, tuple)
_COLLECTIONS, _RUNS = (list, tuple, set), (range, bytes)


class Refused(Exception):
    """The config does something that the evaluator will not do."""


def size_of(value: Any, limit: int = MAX_SIZE) -> int:
    """The size of a value written out, refusing the huge, the deep and the circular."""
    size, level = 0, [value]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                size += len(item) // 16
            elif isinstance(item, dict):
                below += item.keys()
                below += item.values()
            elif isinstance(item, _COLLECTIONS):
                below += item
            elif isinstance(item, _RUNS):
                size += len(item)
            size += 1
            if size + len(below) > limit:
                raise Refused("it builds a value that is too large")
        if not below:
            return size
        level = below
    raise Refused(f"it nests values more than {MAX_DEPTH} deep")


def check_format(spec: str) -> None:
    if re.search(r"\d{4}|\*", spec):
        raise Refused("it formats a string that may be too large")


def _power(base: Any, exponent: Any) -> Any:
    both_whole = isinstance(base, int) and isinstance(exponent, int)
    if both_whole and base.bit_length() * exponent > _MAX_BITS:
        raise Refused("it computes a number that is too large")
    return base**exponent


def _multiply(left: Any, right: Any) -> Any:
    for sequence, times in ((left, right), (right, left)):
        repeats = isinstance(sequence, _SEQUENCES) and isinstance(times, int)
        if repeats and len(sequence) * times > MAX_SIZE:
            raise Refused("it builds a value that is too large")
    return left * right


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str | bytes):
        for spec in re.findall(r"%(?:\(.*?\))?([^a-zA-Z%]*)", str(left)):
            check_format(spec)
        size_of([right] * str(left).count("%"))
    return left % right


_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: _remainder,
    ast.Pow: _power,
    ast.LShift: lambda left, right: left * _power(2, right),
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
}
UNARY: dict[type, Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Invert: operator.invert,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}


def binary(op: ast.operator, left: Any, right: Any) -> Any:
    if type(op) not in _BINARY:
        raise Refused(f"it uses the {type(op).__name__} operator")
    result = _BINARY[type(op)](left, right)
    if isinstance(result, int) and result.bit_length() > _MAX_BITS:
        raise Refused("it computes a number that is too large")
    return result


def _listed(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: Items(function(*arguments, **options))


def _round(number: Any, digits: int | None = None) -> Any:
    if digits is not None and abs(digits) > 300:
        raise Refused("it computes a number that is too large")
    return round(number, digits)


def _sum(items: Any, start: Any = 0) -> Any:
    if isinstance(start, list | tuple) and len(items) > 1000:
        raise Refused("it builds a value that is too large")
    return sum(items, start)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, all, any, len, max, min, sorted)},
    **{f.__name__: f for f in (bool, float, int, range, set, str, tuple)},
    **{f.__name__: _listed(f) for f in (enumerate, reversed, zip)},
    "dict": Section,
    "list": Items,
    "round": _round,
    "sum": _sum,
    "print": lambda *_, **__: None,
}
FUNCTIONS["isinstance"] = lambda value, kinds: isinstance(value, _types(kinds))
#: They do not look at the items of the containers that they get.
STRUCTURAL = frozenset(
    (
        "dict",
        "enumerate",
        "len",
        "list",
        "print",
        "reversed",
        "tuple",
        "zip",
        "copy.copy",
        "copy.deepcopy",
    )
)
#: They can be part of an expression that is left to the config.
BUILT_IN = frozenset((*FUNCTIONS, "ascii", "filter", "format", "map", "repr"))
#: The part of the standard library that is the same on every machine.
FUNCTIONS |= {
    "copy.copy": copy.copy,
    "copy.deepcopy": clone,
    "collections.OrderedDict": Section,
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath", "pathlib.PurePosixPath"), PurePosixPath),
    **{f"math.{name}": getattr(math, name) for name in ("ceil", "floor", "sqrt", "log", "log2")},
    **{
        f"os.path.{name}": getattr(posixpath, name)
        for name in ("join", "basename", "dirname", "normpath", "split", "splitext")
    },
}
CONSTANTS = {"math.pi": math.pi, "math.e": math.e, "math.inf": math.inf}
PATH_MEMBERS = frozenset(
    ("name", "parent", "stem", "suffix", "as_posix", "joinpath", "with_suffix")
)


def _types(names: Any) -> tuple[type, ...]:
    kinds = {kind.__name__: kind for kind in (bool, dict, float, int, list, str, tuple)}
    return tuple(kinds[name.code] for name in (names if isinstance(names, tuple) else [names]))


MUTATORS = frozenset(
    (
        "append",
        "clear",
        "extend",
        "insert",
        "pop",
        "remove",
        "reverse",
        "sort",
        "update",
        "setdefault",
    )
)
_READERS = frozenset(("copy", "get", "index", "count", "keys", "values", "items"))
_STRING_METHODS = frozenset(
    (
        *("format", "join", "replace", "split", "rsplit", "splitlines", "partition", "rpartition"),
        *("strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "isdigit"),
        *("startswith", "endswith", "find", "count"),
    )
)


def call_method(owner: Any, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
    if isinstance(owner, str) and name in _STRING_METHODS:
        if name == "format":
            _check_template(owner, [arguments, options])
        elif name in ("join", "replace") and len(owner) * _copies(name, arguments) > MAX_SIZE * 16:
            raise Refused("it builds a value that is too large")
    elif isinstance(owner, PurePosixPath):
        pass  # the caller has left the others to the config
    elif not (isinstance(owner, dict | list | tuple) and name in MUTATORS | _READERS):
        raise Refused(f"it calls the method `{name}`")
    result = getattr(owner, name)(*arguments, **options)
    return Items(result) if name in ("keys", "values", "items") else result


def _copies(method: str, arguments: list[Any]) -> int:
    return len(arguments[method == "replace"])


def _check_template(template: str, arguments: Any) -> None:
    # Fields such as {0.__class__} would reach attributes, and nested ones any width.
    if re.search(r"\{[^{}:]*[.\[]|\{[^{}]*:[^{}]*\{", template):
        raise Refused("it formats a string with attribute or nested fields")
    for spec in re.findall(r":([^{}]*)\}", template):
        check_format(spec)
    size_of([arguments] * template.count("{"))
