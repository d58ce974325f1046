"""The project's model classes as they were written: their kinds, and whose method a call means."""

import ast
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from codemods.mmdet.target import parsed, runtime
from codemods.to_3.native.protocols import (
    CALLING_COSTS,
    METHODS,
    PLACES,
    ROOTS,
    Kind,
    Level,
    Method,
    Role,
)
from codemods.to_3.native.signatures import (
    Conversion,
    Parameter,
    converted,
    matched,
    read_parameters,
    with_defaults,
    with_roles_of,
)
from codemods.to_3.plugin.detectors import only_wraps
from codemods.to_3.plugin_code import OwnClass, own_classes
from migrate.api import ClassInfo, Context, PythonFile, resolved_configs, typed_dicts

_LOSS = "self, gt_bboxes, gt_labels, img_metas"


@dataclass(frozen=True)
class Part:
    own: OwnClass
    kind: Kind | None
    is_rpn: bool
    beside: frozenset[str]
    """The types in the models that configs put it in."""

    @cached_property
    def defined(self) -> set[str]:
        return self.own.defined()

    def stock(self, series: str, after: str | None = None) -> list[str]:
        """Its stock ancestors in the order of lookup; with `after`, those that follow that one."""
        parents = [f"mmdet.{one.name}" for one in self.own.parents]
        table = runtime(series).ancestors
        listed = [name for one in parents for name in (one, *table.get(one, "").split())]
        order = list(dict.fromkeys(listed[::-1]))[::-1]
        return order[order.index(f"mmdet.{after}") + 1 :] if f"mmdet.{after}" in order else order

    def owner(self, name: str, after: str | None = None) -> ClassInfo | None:
        """The project's class that defines a method, or that `super(after, self)` finds."""
        names = [one.name for one in self.own.lineage]
        if after and after not in names:
            return None
        lineage = self.own.lineage[names.index(after) + 1 if after else 0 :]
        return next((one for one in lineage if name in one.methods), None)

    def conversion(self, name: str, after: str | None = None) -> Conversion | None:
        """What becomes of the method that this name means. None if it stays as it is."""
        stock = stock_conversion(self.kind, name, self.stock("v2", after), self.stock("v3", after))
        owner = self.owner(name, after)
        if not owner:
            return stock
        stock = stock_conversion(self.kind, name, self.stock("v2"), self.stock("v3"))
        method = METHODS[self.kind or Kind.PLAIN].get(name)
        method = method or (Method(stock.name, stock.level) if stock else None)
        if not method:
            return None
        old = read_parameters(owner.methods[name].args, method)
        if stock:
            loss = read_parameters(parsed(_LOSS), method) if not self.is_rpn else stock.old
            old = with_roles_of(old, loss if name == "loss" else stock.old)
        result = converted(old, method)
        if stock and name == "_get_bboxes_single" and not self.owner("get_bboxes"):
            return _as_stock_calls_it(result, stock)
        if stock and (stock.keeps_parameters or method.level is None):
            taken = owner.file.bindings(owner.methods[name])
            return _only_renamed(old, stock, taken) if stock.name != name else None
        return self._with_entry_options(result) if method.level is Level.SAMPLES else result

    def _with_entry_options(self, conversion: Conversion) -> Conversion:
        new = conversion.new
        if self.kind is Kind.DETECTOR:  # nothing passes it any more
            new = [replace(one, default="True") if one.name == "rescale" else one for one in new]
        elif not self.is_rpn:
            new = [one for one in new if one.name != "proposal_cfg"]
        elif conversion.name == "predict" and all(one.name != "rescale" for one in new):
            new = [*new, Parameter("rescale", default="False")]
        return replace(conversion, new=sorted(new, key=lambda one: one.star == "**"))


def stock_member(series: str, classes: list[str], name: str) -> tuple[str, str | None] | None:
    """The first of these classes to have a member, and its parameters if it is a method."""
    members = runtime(series).members
    return next(
        ((one, members[one][name]) for one in classes if name in members.get(one, {})), None
    )


def stock_conversion(
    kind: Kind | None, name: str, old_classes: list[str], new_classes: list[str]
) -> Conversion | None:
    listed = METHODS[kind or Kind.PLAIN].get(name)
    before = stock_member("v2", old_classes, name)
    after = stock_member("v3", new_classes, listed.name if listed else name)
    if not (before and after and before[1] and after[1]) or not (
        listed or "gt_inst" in after[1] or "batch_img_metas" in after[1]
    ):
        return None
    method = listed or Method(name, Level.BATCH if "batch_" in after[1] else Level.IMAGE)
    old, new = (read_parameters(parsed(text), method) for text in (before[1], after[1]))
    if all(one.star for one in new):  # abstract
        new = converted(old, method).new
    return Conversion(method.name, method.level, old, new, matched(old, new), before[0])


def _only_renamed(
    parameters: list[Parameter], stock: Conversion, taken: Container[str]
) -> Conversion:
    """Stock code passes some of them by their new names."""
    old = [replace(one, role=None) for one in parameters]
    renamed = {
        name: new for name, new in stock.renamed.items() if name in taken and new not in taken
    }
    new = [replace(one, name=renamed.get(one.name, one.name)) for one in old]
    return Conversion(stock.name, None, old, new, renamed)


def _as_stock_calls_it(own: Conversion, stock: Conversion) -> Conversion:
    renamed = matched(own.old, stock.new)
    mine = {renamed.get(one.name, one.name): one for one in own.old if not one.role}
    # The table of stock signatures only says whether there is a default.
    new = [
        replace(mine.pop(one.name, replace(one, default=None)), name=one.name) for one in stock.new
    ]
    new += mine.values()
    return replace(own, new=with_defaults(new), renamed=renamed)


class Parts:
    def __init__(self, context: Context) -> None:
        models = [config.get("model") for config in resolved_configs(context).values()]
        settings = [config.get("train_cfg") for config in resolved_configs(context).values()]
        places: dict[str, set[str]] = {}
        neighbours: dict[str, set[str]] = {}
        for model, outside in zip(models, settings, strict=True):
            used = {str(one["type"]) for one in typed_dicts([model, outside])}
            for place, name in _placed_types(model):
                places.setdefault(name, set()).add(place)
                neighbours.setdefault(name, set()).update(used)
        classes = own_classes(context)
        self._parts: dict[tuple[str, str], Part] = {}
        for own in classes:
            types = {name for one in classes if one.descends_from(own) for name in one.registered}
            found = {place for name in types for place in places.get(name, ())}
            beside = {one for name in types for one in neighbours.get(name, ())}
            part = Part(own, None, False, frozenset(beside))
            ancestors = [name.removeprefix("mmdet.") for name in part.stock("v2")]
            kinds = [ROOTS[name] for name in ancestors if name in ROOTS]
            kinds += [PLACES[place] for place in sorted(found) if place in PLACES]
            if "MATCH_COST" in own.registered.values() and beside.isdisjoint(CALLING_COSTS):
                kinds.append(Kind.PLAIN)
            is_rpn = any(name.endswith("RPNHead") for name in ancestors) or "rpn_head" in found
            # A detector that only wraps its parent goes native in any case.
            kind = None if only_wraps(own) else next(iter(kinds), None)
            part = replace(part, kind=kind, is_rpn=is_rpn)
            self._parts[own.info.file.path, own.info.name] = part

    def __iter__(self) -> Iterator[Part]:
        return iter(self._parts.values())

    def in_file(self, file: PythonFile) -> Iterator[tuple[Part, ast.ClassDef]]:
        for node in file.nodes(ast.ClassDef):
            if (part := self._parts.get((file.path, node.name))) and part.kind:
                yield part, node

    def methods(self, file: PythonFile) -> Iterator[tuple[Part, ast.FunctionDef]]:
        for part, node in self.in_file(file):
            yield from ((part, one) for one in node.body if isinstance(one, ast.FunctionDef))


def _placed_types(value: Any, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        if isinstance(value.get("type"), str):
            yield place, str(value["type"])
        for key, item in value.items():
            yield from _placed_types(item, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _placed_types(item, place)


def parameter_roles(part: Part, method: ast.FunctionDef) -> dict[str, Role]:
    conversion = part.conversion(method.name)
    return {one.name: one.role for one in conversion.old if one.role} if conversion else {}
