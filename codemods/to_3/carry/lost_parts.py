"""The stock 2.x parts that a plugin's heads need, and that 3.3 lacks or has rebuilt."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from codemods.mmdet.mmdet_names import StockName, all_named, has_successor, stock_name, taken_names
from codemods.to_3.carry.definitions import Definition, Definitions
from codemods.to_3.carry.needed_modules import built_types
from codemods.to_3.native.expressions import BUILDERS
from codemods.to_3.native.parts import Part, Parts
from codemods.to_3.native.protocols import Kind
from codemods.to_3.native.sidelines import MIXINS, sidelines
from codemods.to_3.plugin_code import classes_by_type, old_files
from migrate.api import Context, PythonFile

_MODEL_SIDE = ("models", "core.bbox", "core.anchor", "core.mask", "core.post_processing")
_MATCHING = ("core.bbox.assigners", "core.bbox.match_costs")
#: Their namesakes in 3.3 take other values, or do another part of the work.
_REBUILT = (
    *("core.bbox.assigners.hungarian_assigner", "core.bbox.match_costs.match_cost"),
    *("models.dense_heads.detr_head", "models.dense_heads.deformable_detr_head"),
)
#: `restructured-models` gives the decoders of these 3.3's settings, which no copy would read.
_REBUILT_IN_CONFIGS = ("MaskFormer", "Mask2Former")


@dataclass(frozen=True)
class Need:
    """Of one file."""

    types: frozenset[str]
    """Those under which configs use its classes."""
    names: tuple[StockName, ...]
    assigns: bool
    """Whether its own code matches boxes. Stock code needs 3.3's assigners."""


def is_lost(qualified: str) -> bool:
    one = stock_name(qualified)
    if not one or one.name in (*BUILDERS, *MIXINS) or (one.name.isupper() and not one.registered):
        return False
    is_unregistered = one.registered and one.name not in taken_names()
    is_changed = one.restructured or is_unregistered or one.is_in(*_REBUILT)
    is_for_models = one.is_in(*_MODEL_SIDE, "utils.ascend_util")
    return is_for_models and (is_changed or not has_successor(qualified))


def needs(scan: Context) -> Mapping[str, Need]:
    if not scan.native or scan.project.origin.major != 2:
        return {}
    parts, own_types, found = Parts(scan), classes_by_type(scan), {}
    for file in filter(None, map(scan.python, sorted(scan.fact(old_files)))):
        here = [part for part, _ in parts.in_file(file)]
        if not here or not scan.selected(file.path):
            continue
        types = {*built_types(file), *(name for part in here for name in part.beside)}
        if not types.isdisjoint(_REBUILT_IN_CONFIGS):
            continue
        stock = (one for name in sorted(types - own_types.keys()) for one in all_named(name))
        used = [f"{one.home}.{one.name}" for one in stock if one.registered]
        used += _used_names(file, parts, scan.project.origin.minor)
        names = tuple(filter(None, map(stock_name, filter(is_lost, dict.fromkeys(used)))))
        family = (one.own for one in parts if any(one.own.descends_from(p.own) for p in here))
        registered = frozenset(name for own in family for name in own.registered)
        assigns = any(map(_assigns, here))
        if any(assigns or not one.is_in(*_MATCHING) for one in names):
            found[file.path] = Need(registered, names, assigns)
    return found


def _assigns(part: Part) -> bool:
    calls = (one.file.calls_named("assign", within=one.node) for one in part.own.lineage)
    return part.kind is Kind.ASSIGNER or any(calls)


def _used_names(file: PythonFile, parts: Parts, release: int) -> Iterator[str]:
    """Apart from those in methods that are removed."""
    removed = {name for part, _ in parts.in_file(file) for name in sidelines(parts, part, release)}
    for node in [*file.nodes(ast.Name), *file.nodes(ast.Attribute)]:
        if getattr(file.enclosing(node, ast.FunctionDef), "name", None) not in removed:
            yield file.qualified(node) or ""


def lost_definitions(definitions: Definitions, need: Need) -> list[Definition]:
    """With the lost ones that they need in turn."""

    def closure(names: Iterable[StockName]) -> list[Definition]:
        roots = filter(None, (definitions.resolve(f"{one.home}.{one.name}") for one in names))
        return definitions.needed_by(roots, only=lambda one: is_lost(one.qualified))

    found = closure(one for one in need.names if not one.is_in(*_MATCHING))
    calls = (one.file.calls_named("assign", within=one.node) for one in found if one.node)
    return closure(need.names) if need.assigns or any(calls) else found
