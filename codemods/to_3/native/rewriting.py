"""One file, from the interfaces of 2.x to those of 3.x: all of it, or an `Obstacle`."""

import ast
from collections.abc import Callable
from functools import partial

from codemods.mmdet.imports import mmdet_uses
from codemods.mmdet.methods import OLD_CALLS
from codemods.mmdet.mmdet_names import all_named, has_successor, stock_name
from codemods.shared.pruning import has_no_effect
from codemods.to_3.native.assigning import convert_assigning
from codemods.to_3.native.branches import spread_argument_tuples, take_decided_arms
from codemods.to_3.native.calls import convert_calls
from codemods.to_3.native.constructors import convert_constructors
from codemods.to_3.native.counts import convert_counts, return_one_count
from codemods.to_3.native.definitions import convert_definitions
from codemods.to_3.native.entry_points import add_entry_points
from codemods.to_3.native.expressions import convert_attributes, convert_builders, convert_metas
from codemods.to_3.native.layout import wrap_long_lines
from codemods.to_3.native.parts import Part, Parts, stock_member
from codemods.to_3.native.points import keep_points
from codemods.to_3.native.protocols import METHODS, Kind, Obstacle
from codemods.to_3.native.results import convert_post_processing, convert_results
from codemods.to_3.native.sidelines import MIXINS, remove_sidelines
from codemods.to_3.plugin_code import self_uses
from migrate.api import PythonFile, dotted, last_name

#: Until `convert_definitions`, methods are known by their old names.
_STEPS = (
    return_one_count,
    convert_counts,
    convert_results,
    convert_post_processing,
    convert_assigning,
    convert_calls,
    convert_definitions,
    convert_constructors,
    convert_metas,
    add_entry_points,
    keep_points,
)


def rewritten(original: PythonFile, parts: Parts, release: int) -> PythonFile:
    """`release` is the minor release of 2.x that the file was written for."""
    for part, _ in parts.in_file(original):
        _refuse_lost_parents(part)
    file = PythonFile(original.path, original.text, original.name)
    file = _until_done(file, partial(remove_sidelines, parts=parts, release=release))
    for repeatable in (take_decided_arms, spread_argument_tuples):
        file = _until_done(file, partial(repeatable, parts=parts))
    read = _variables_read(file)
    for step in _STEPS:
        step(file, parts)
        file, overlaps = file.finish()
        if overlaps:
            raise Obstacle("calls that have to change are nested in each other")
    for repeatable in (convert_attributes, convert_builders):
        file = _until_done(file, partial(repeatable, parts=parts))
    file = _until_done(file, partial(_remove_unread, read=read))
    wrap_long_lines(file, set(original.lines))
    file = file.finish()[0]
    _refuse_what_is_left(file, parts)
    return file


def _until_done(file: PythonFile, step: Callable[[PythonFile], None]) -> PythonFile:
    while True:
        step(file)
        before, (file, _) = file, file.finish()
        if file.text == before.text:
            return file


def _variables_read(file: PythonFile) -> set[str]:
    return {one.id for one in file.nodes(ast.Name) if isinstance(one.ctx, ast.Load)}


def _remove_unread(file: PythonFile, read: set[str]) -> None:
    """Variables that only held an argument which is no longer passed."""
    for statement in file.nodes(ast.Assign):
        name, method = dotted(statement.targets[0]), file.enclosing(statement, ast.FunctionDef)
        value = statement.value
        value = (
            value.args[0]
            if isinstance(value, ast.Call) and last_name(value.func) == "tile"
            else value
        )
        if method and name in ("label_channels", "img_shape", "scale_factor") and name in read:
            uses = (one for one in file.nodes(ast.Name, method) if one.id == name)
            if has_no_effect(value) and not any(isinstance(one.ctx, ast.Load) for one in uses):
                file.remove(statement)


def _refuse_lost_parents(part: Part) -> None:
    for parent in part.own.parents:
        is_dropped = parent.name in MIXINS and part.kind is Kind.DENSE
        if (parent.new is None or parent.restructured) and not is_dropped:
            raise Obstacle(f"3.3 has removed or restructured {parent.name}")
    if part.kind is Kind.DENSE and "RegionAssigner" in part.beside:
        raise Obstacle("3.3's RegionAssigner ignores other anchors than 2.x's did")
    for name in sorted(part.beside) if part.kind is not Kind.DETECTOR else ():
        if any(one.restructured for one in all_named(name)):
            raise Obstacle(f"3.3 has restructured {name}, which holds it")


def _refuse_what_is_left(file: PythonFile, parts: Parts) -> None:
    for _, name in mmdet_uses(file):
        if stock_name(name) and not has_successor(name):
            raise Obstacle(f"it uses 2.x's {name.rpartition('.')[2]}")
    for call in file.calls_named(*OLD_CALLS):
        raise Obstacle(f"it calls {last_name(call.func)} in a way that is not followed")
    for part, node in parts.in_file(file):
        old, new = part.stock("v2"), part.stock("v3")
        renamed = METHODS[part.kind or Kind.PLAIN]
        own = part.defined | {renamed[n].name for n in part.defined & renamed.keys()}
        own |= {one.name for one in node.body if isinstance(one, ast.FunctionDef)}
        used = {use.attr for use in self_uses(node)}
        family = (one.node for one in part.own.lineage)
        called = used | {use.attr for one in family for use in self_uses(one)}
        for use in self_uses(node):
            is_inherited = dotted(use.value) != "self" or use.attr not in own
            is_lost = stock_member("v2", old, use.attr) and not stock_member("v3", new, use.attr)
            if is_inherited and is_lost:
                raise Obstacle(f"it uses {use.attr}, which its parent has lost")
        for name in (one.name for one in node.body if isinstance(one, ast.FunctionDef)):
            is_lost = stock_member("v2", old, name) and not stock_member("v3", new, name)
            if (is_lost or name in OLD_CALLS) and name not in called:
                raise Obstacle(f"3.3 would never call its {name}")
