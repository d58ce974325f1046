"""Code that only 2.x's export, drawing and test-time augmentation ran."""

import ast

from codemods.mmdet.methods import SIDELINES
from codemods.to_3.native.branches import take_arm
from codemods.to_3.native.parts import Part, Parts, stock_member
from codemods.to_3.native.protocols import Kind
from codemods.to_3.plugin_code import self_uses
from migrate.api import PythonFile, last_name

#: Stock heads stopped calling these in 2.18.
_SUPERSEDED = {"_get_points_single": 18}
#: A dense head's base class does their work now.
MIXINS = ("BBoxTestMixin", "RPNTestMixin")


def sidelines(parts: Parts, part: Part, release: int) -> list[str]:
    """Its methods that nothing calls in 3.x, with those that only they call."""
    methods = part.own.info.methods
    family = [one.own.node for one in parts if one.own.descends_from(part.own)]
    family += [one.node for one in part.own.lineage]
    gone = {
        name
        for name in methods
        if name in SIDELINES
        or not {"onnx", "aug"}.isdisjoint(name.split("_"))
        or release >= _SUPERSEDED.get(name, 100)
    }
    bodies = [one for node in family for one in node.body if isinstance(one, ast.FunctionDef)]
    while True:
        needed = {use.attr for one in bodies if one.name not in gone for use in self_uses(one)}
        served = {use.attr for one in bodies if one.name in gone for use in self_uses(one)}
        needed |= {"_get_points_single"} if "get_points" in needed else set()
        own = (
            name
            for name in served & methods.keys()
            if not stock_member("v2", part.stock("v2"), name)
        )
        more = {name for name in own if name.startswith("_")} - needed - gone
        if not more:
            return [name for name in methods if name in gone - needed]
        gone |= more


def remove_sidelines(file: PythonFile, parts: Parts, release: int) -> None:
    for part, node in parts.in_file(file):
        names = sidelines(parts, part, release)
        for member in node.body:
            if isinstance(member, ast.AsyncFunctionDef) or getattr(member, "name", "") in names:
                file.remove(member, comments=True)
        kept = [file.code(base) for base in node.bases if last_name(base) not in MIXINS]
        if part.kind is Kind.DENSE and kept and len(kept) < len(node.bases):
            file.splice(file.span(node.bases[0])[0], file.span(node.bases[-1])[1], ", ".join(kept))
    for call in file.calls("torch.onnx.is_in_onnx_export"):
        above = file.parent(call)
        if isinstance(above, ast.UnaryOp) and isinstance(above.op, ast.Not):
            take_arm(file, above, True)
        else:
            take_arm(file, call, False)
