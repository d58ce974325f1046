"""A 2.x detector made its own training step; mmengine's model does that now."""

import ast
from collections.abc import Iterable, Iterator

from codemods.extract.definitions import ForkDefinitions
from codemods.to_3.carry.definitions import Definition
from codemods.to_3.carry.reasons import STEPS
from migrate.api import Origin, PythonFile

BASE = "mmdet/models/detectors/base.py"


def own_steps(
    definitions: ForkDefinitions, among: Iterable[Definition]
) -> Iterator[tuple[Definition, str]]:
    """Those that the fork's authors wrote or edited."""
    for one in (one for one in among if one.origin is not Origin.STOCK and one.node):
        names = (getattr(member, "name", "") for member in getattr(one.node, "body", ()))
        for name in STEPS.intersection(names):
            qualified = f"{one.name}.{name}"
            if (
                definitions.was_written(one.file, qualified)
                and definitions.origin(one.file, qualified) is not Origin.STOCK
            ):
                yield one, name


def without_steps(sources: dict[str, str]) -> dict[str, str]:
    file = PythonFile(BASE, sources.get(BASE, ""), "mmdet.models.detectors.base")
    for method in file.nodes(ast.FunctionDef):
        if method.name in STEPS and isinstance(file.parent(method), ast.ClassDef):
            file.remove(method, comments=True)
    return sources | {BASE: file.finish()[0].text} if BASE in sources else sources
