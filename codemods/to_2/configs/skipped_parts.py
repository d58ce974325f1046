"""The losses, layers and predictions that a class leaves out for some batches."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from codemods.shared.tracing import uses_of, values_of
from codemods.to_2.batches import predictions_of_one_side, sides, varies_with_batch
from migrate.api import (
    ClassInfo,
    Context,
    PythonFile,
    dotted,
    last_name,
)

_OPTIONAL_PARTS = {f"self.with_{part}": part for part in ("mask", "bbox", "rpn", "semantic")}
_LAYERS = ("Linear", "Conv1d", "Conv2d", "ConvTranspose2d", "ConvModule", "Embedding")
_SOME = "some losses"


class Skip(NamedTuple):
    method: str
    reason: str
    parts: tuple[str, ...]
    """The model has to have these for the code to be reached, as in `if self.with_mask:`."""


def classes_that_skip_losses(context: Context) -> dict[str, list[Skip]]:
    """For each class, what its own and its inherited methods skip."""
    classes = context.classes
    own = {info: list(_skips(info)) for info in classes}
    skipping = {skip.method for skips in own.values() for skip in skips}
    replaced = {
        info: {
            name
            for name, method in info.methods.items()
            if name in skipping and not info.file.mentions("super", within=method)
        }
        for info in classes
    }
    found: dict[str, list[Skip]] = {}
    for info in classes:
        overridden: set[str] = set()
        for owner in classes.lineage(info):
            for skip in own.get(owner, ()):
                if skip.method not in overridden:
                    found.setdefault(info.name, []).append(skip)
            overridden |= replaced[owner]
    return found


def _skips(info: ClassInfo) -> Iterator[Skip]:
    """Losses and layers that only one side of a test of the batch's content reaches."""
    file = info.file
    for name, method in info.methods.items():
        for choice in file.nodes(ast.If, method):
            if not varies_with_batch(file, choice.test):
                continue
            one, other = (_losses(file, side) for side in sides(file, choice))
            # `update(more)` may add whatever the other side names, and so may another key.
            is_even = len(one) == len(other) or (one and other and _SOME in one | other)
            skipped = set() if is_even else one ^ other
            if _is_about_all_samples(file, choice.test):
                skipped = {key for key in skipped if "cls" not in key}
            skipped |= _layers_used_only_in(info, *sides(file, choice))
            if isinstance(choice, ast.If) and choice.orelse:
                skipped |= predictions_of_one_side(file, method, choice)
            if skipped:
                guards = (dotted(a.test) for a in file.ancestors(choice) if isinstance(a, ast.If))
                parts = tuple(_OPTIONAL_PARTS[one] for one in guards if one in _OPTIONAL_PARTS)
                yield Skip(name, f"{info.name}.{name} skips {min(skipped)} for some batches", parts)


def _is_about_all_samples(file: PythonFile, test: ast.expr) -> bool:
    """`if scores.numel() > 0` always holds for a classifier, which also sees the negatives."""
    counted = [getattr(call.func, "value", None) for call in file.calls_named("numel", within=test)]
    return any(isinstance(one, ast.Name) and not values_of(file, one) for one in counted)


def _losses(file: PythonFile, side: list[ast.AST]) -> set[str]:
    """The entries with "loss" in their key, which mmdet trains on, unless they are constants."""
    entries: list[tuple[object, ast.expr]] = []
    for node in (node for statement in side for node in ast.walk(statement)):
        match node:
            case ast.Assign([ast.Subscript(slice=key)], value):
                entries += [(one.value, value) for one in file.nodes(ast.Constant, key)]
            case ast.Dict(keys, values):
                entries += [(getattr(k, "value", ""), v) for k, v in zip(keys, values, strict=True)]
            case ast.Call(function, given, named) if last_name(function) in ("dict", "update"):
                entries += [(one.arg, one.value) for one in named]
                entries += [(_SOME, one) for one in given if _holds_losses(file, one)]
    return {str(key) for key, value in entries if "loss" in str(key) and not _is_constant(value)}


def _holds_losses(file: PythonFile, value: ast.expr) -> bool:
    sources = values_of(file, value) if isinstance(value, ast.Name) else [value]
    nodes = (node for source in sources for node in ast.walk(source))
    words = (
        one.attr if isinstance(one, ast.Attribute) else getattr(one, "value", "") for one in nodes
    )
    return any(isinstance(word, str) and "loss" in word for word in words)


def _is_constant(value: ast.expr) -> bool:
    match value:
        case ast.Call(ast.Attribute(inner, "cuda" | "to")) | ast.Call(
            ast.Name("to_device"), [inner, *_]
        ):
            return _is_constant(inner)
        case ast.Call(function):
            return last_name(function) in ("tensor", "zeros", "new_tensor", "new_zeros")
    return isinstance(value, ast.Constant)


def _layers_used_only_in(info: ClassInfo, *blocks: list[ast.AST]) -> set[str]:
    file = info.file
    built = {
        dotted(one.targets[0])
        for one in file.nodes(ast.Assign, info.node)
        if isinstance(one.value, ast.Call) and last_name(one.value.func) in _LAYERS
    }
    if not built:
        return set()
    built |= {
        dotted(one.targets[0])
        for one in file.nodes(ast.Assign, info.node)
        if isinstance(one.value, ast.List) and built.intersection(map(dotted, one.value.elts))
    }
    layers = {
        call: call.func.value if isinstance(call.func, ast.Subscript) else call.func
        for call in file.nodes(ast.Call, info.node)
    }
    calls = [one for one in layers if dotted(layers[one]) in built - {None}]
    calls = [one for one in calls if not _is_discarded(file, one)]
    found = set()
    for block in blocks:
        inside = {node for statement in block for node in ast.walk(statement)}
        elsewhere = {last_name(layers[call]) for call in calls if call not in inside}
        found |= {last_name(layers[call]) or "" for call in calls} - elsewhere
    return found


def _is_discarded(file: PythonFile, call: ast.Call) -> bool:
    """A layer that is run only to be used gets no gradient if nothing reads the result."""
    step = file.statement(call)
    target = step.target if isinstance(step, ast.AugAssign) else None
    return isinstance(target, ast.Name) and not any(uses_of(file, target))
