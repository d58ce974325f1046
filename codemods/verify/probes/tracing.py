"""Which of the project's functions ran, what its layers returned, and how operators were called."""

from __future__ import annotations

import inspect
import os
import sys
import traceback
from itertools import takewhile
from typing import Any, Callable, Iterable, Iterator

_root = "\0"
_seen: set[Any] = set()


def set_root(root: os.PathLike[str]) -> None:
    global _root
    _root = f"{root}/"


def owns(file: str) -> bool:
    return file.startswith(_root)


def relative(file: str) -> str:
    return os.path.normpath(file[len(_root) :])


def follow_calls(on: bool = True) -> None:
    note = _seen.add
    sys.settrace((lambda frame, event, argument: note(frame.f_code)) if on else None)


def called() -> list[str]:
    return sorted(_place(code) for code in tuple(_seen) if owns(code.co_filename))


def methods(objects: Iterable[Any]) -> dict[str, str]:
    """`Class.method` and its place, for the project's classes among these objects' classes."""
    found = {}
    kinds = {kind for one in objects for kind in type(one).__mro__}
    own = [kind.__name__ for kind in kinds if owns(_file_of(kind))]
    for kind in kinds:
        module = f"{kind.__module__.rpartition('.')[2]}." if own.count(kind.__name__) > 1 else ""
        for name, member in vars(kind).items():
            if not inspect.isfunction(member) or name.startswith("__"):
                continue
            code = getattr(inspect.unwrap(member), "__code__", None)
            if code and owns(code.co_filename):
                found[f"{module}{kind.__name__}.{name}"] = _place(code)
    return found


def _file_of(kind: type) -> str:
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or "<none>"


def _place(code: Any) -> str:
    return f"{relative(code.co_filename)}:{code.co_firstlineno}"


def watch_layers(layers: dict[str, Any]) -> dict[str, Any]:
    """Filled with a digest of each layer's first output, in the order in which they finish."""
    outputs: dict[str, Any] = {}

    def watcher(name: str) -> Callable[..., None]:
        def note(layer: Any, inputs: Any, output: Any) -> None:
            found = [] if name in outputs else [one for one in tensors(output) if one.numel()]
            if found:
                code = getattr(inspect.unwrap(type(layer).forward), "__code__", None)
                outputs[name] = {
                    "size": sum(one.numel() for one in found),
                    "level": sum(float(one.detach().float().abs().mean()) for one in found),
                    "place": _place(code) if code and owns(code.co_filename) else None,
                }

        return note

    for name, layer in layers.items():
        if name:
            layer.register_forward_hook(watcher(name))
    return outputs


def tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors(item)
    elif hasattr(value, "numel"):
        yield value


def watch_operators() -> list[dict[str, Any]]:
    """Filled with the distinct settings with which mmcv's compiled operators are called."""
    calls: list[dict[str, Any]] = []

    def watched(name: str, operator: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            plain = {k: round(v, 6) for k, v in options.items() if isinstance(v, (int, float))}
            if plain and not any((one["name"], one["settings"]) == (name, plain) for one in calls):
                calls.append({"name": name, "settings": plain, "place": _caller()})
            return operator(*arguments, **options)

        return call

    compiled = sys.modules.get("mmcv._ext")
    for name, operator in list(vars(compiled).items()) if compiled else ():
        if (
            inspect.isroutine(operator)
            and not name.startswith("_")
            and not name.endswith("backward")
        ):
            setattr(compiled, name, watched(name, operator))
    return calls


def _caller() -> str | None:
    """The project's innermost line, unless that is only the script that began the training."""
    inside = takewhile(lambda frame: not is_runner(frame.f_locals.get("self")), callers())
    own = (frame for frame in inside if owns(frame.f_code.co_filename))
    return next((f"{relative(one.f_code.co_filename)}:{one.f_lineno}" for one in own), None)


def callers() -> list[Any]:
    """The frames of the stack, innermost first."""
    return [frame for frame, _ in traceback.walk_stack(sys._getframe(2))]


def lineage(*values: Any) -> str:
    """The names of the values' classes and of all their bases."""
    return " ".join(kind.__name__ for value in values for kind in type(value).__mro__)


def is_runner(value: Any) -> bool:
    return hasattr(type(value), "call_hook")
