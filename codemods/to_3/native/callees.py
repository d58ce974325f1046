"""Which converted method a call means, and what it passes for each parameter."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from codemods.mmdet.mmdet_names import stock_name
from codemods.mmdet.target import runtime
from codemods.to_3.native.parts import stock_conversion
from codemods.to_3.native.protocols import HELD, METHODS, Kind, Level, Obstacle
from codemods.to_3.native.signatures import Conversion, Parameter, converted
from codemods.to_3.native.variables import Variables
from codemods.to_3.plugin_code import is_super
from migrate.api import dotted, last_name


@dataclass(frozen=True)
class Use:
    call: ast.Call
    method: ast.Attribute
    conversion: Conversion
    skipped: int
    """How many arguments come before the method's own: `self`, or the method itself."""

    @property
    def is_mapped(self) -> bool:
        """`multi_apply` takes a list for each positional argument."""
        return self.call.func is not self.method

    @property
    def arguments(self) -> list[ast.expr]:
        return self.call.args[self.skipped :]


def converted_calls(variables: Variables) -> Iterator[Use]:
    file = variables.file
    for call in file.nodes(ast.Call, variables.method):
        is_mapped = last_name(call.func) == "multi_apply" and bool(call.args)
        method = call.args[0] if is_mapped else call.func
        if isinstance(method, ast.Attribute):
            is_unbound = not is_mapped and [*map(dotted, call.args[:1])] == ["self"]
            skipped = int(is_mapped or is_unbound)
            if conversion := _conversion(variables, method, call, skipped):
                yield Use(call, method, conversion, skipped)


def _conversion(
    variables: Variables, method: ast.Attribute, call: ast.Call, skipped: int
) -> Conversion | None:
    part, holder, name = variables.part, method.value, method.attr
    if dotted(holder) == "self":
        return part.conversion(name)
    if isinstance(holder, ast.Call) and is_super(holder):
        return part.conversion(
            name, last_name(holder.args[0]) if holder.args else part.own.info.name
        )
    if stock := stock_name(variables.file.qualified(holder) or ""):
        short = f"mmdet.{stock.name}"
        old, new = ([short, *runtime(one).ancestors.get(short, "").split()] for one in ("v2", "v3"))
        return stock_conversion(part.kind, name, old, new)
    names = [one.name for one in part.own.lineage]
    if dotted(holder) in names:
        place = names.index(dotted(holder) or "")
        return part.conversion(name, names[place - 1] if place else None)
    return _of_other_part(variables, method, call, skipped)


def _of_other_part(
    variables: Variables, method: ast.Attribute, call: ast.Call, skipped: int
) -> Conversion | None:
    """Its class depends on the config, so its signature is read off the call."""
    holder, kind = variables.value(method.value), variables.part.kind or Kind.PLAIN
    while isinstance(holder, ast.Subscript):
        holder = holder.value
    held = kind if kind is Kind.DENSE else HELD.get(kind, {}).get(last_name(holder) or "")
    listed = METHODS[held].get(method.attr) if held else None
    if not listed:
        return None
    old = [
        Parameter(f"{number}", None if isinstance(one, ast.Starred) else variables.role(one))
        for number, one in enumerate(call.args[skipped:])
    ]
    old += [
        Parameter(one.arg, variables.role(ast.Name(one.arg)), "None")
        for one in call.keywords
        if one.arg
    ]
    if kind is Kind.DENSE and not any(one.role for one in old):
        return None
    name = listed.name
    if listed.level is Level.SAMPLES and any(one.name == "proposal_cfg" for one in old):
        name = "loss_and_predict"
    found = converted(old, type(listed)(name, listed.level))
    new = [
        Parameter(
            one.name, one.role, one.default if not one.role or one.name.endswith("ignore") else None
        )
        for one in found.new
    ]
    return Conversion(name, listed.level, old, new)


def bound(variables: Variables, use: Use) -> tuple[list[ast.expr], dict[str, ast.expr]]:
    """The leading arguments that stay as they are, and the others by their old parameter."""
    arguments, names = use.arguments, [one for one in use.conversion.old if not one.star]
    is_read_off = bool(names) and names[0].name.isdigit()
    stars = [i for i, one in enumerate(arguments) if isinstance(one, ast.Starred)]
    kept = arguments[: stars[-1] + 1] if stars and not is_read_off else []
    rest = arguments[len(kept) :]
    if kept and rest:
        # How many a star stands for is not known, but the role of what follows it is.
        places = {one.role: index for index, one in enumerate(names) if one.role}
        starts = (places[r] - i for i, r in enumerate(map(variables.role, rest)) if r in places)
        names = names[next(starts, len(names)) :]
    if len(rest) > len(names):
        raise Obstacle(f"the arguments of {use.method.attr} in {variables.method.name} are unclear")
    given = {one.name: value for one, value in zip(names, rest, strict=False)}
    return kept, given | {one.arg: one.value for one in use.call.keywords if one.arg}
