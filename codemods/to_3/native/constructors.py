"""What 3.x passes to constructors."""

import ast
from dataclasses import replace

from codemods.mmdet.target import runtime
from codemods.to_3.native.layout import replace_signature
from codemods.to_3.native.parts import Part, Parts
from codemods.to_3.native.protocols import Kind, Method, Obstacle
from codemods.to_3.native.signatures import Parameter, read_parameters
from codemods.to_3.plugin_code import is_super
from migrate.api import PythonFile, last_name

_CONSTRUCTOR = Method("__init__")


def convert_constructors(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        if method.name != "__init__":
            continue
        calls = file.calls_named("__init__", within=method)
        call = next((one for one in calls if is_super(getattr(one.func, "value", one))), None)
        parameters = read_parameters(method.args, _CONSTRUCTOR)
        if part.kind is Kind.DETECTOR and call:
            _detector(file, part, method, call, parameters)
        elif part.is_rpn and all(one.name != "num_classes" for one in parameters):
            _rpn(file, part, method, call, parameters)


def _parent(part: Part, call: ast.Call) -> str | None:
    """The stock class whose constructor a call means."""
    upward = call.func.value  # type: ignore[attr-defined]
    after = last_name(upward.args[0]) if upward.args else part.own.info.name
    return None if part.owner("__init__", after) else next(iter(part.stock("v2", after)), None)


def _with(parameters: list[Parameter], added: Parameter) -> list[Parameter]:
    return sorted([*parameters, added], key=lambda one: one.star == "**")


def _rpn(
    file: PythonFile,
    part: Part,
    method: ast.FunctionDef,
    call: ast.Call | None,
    parameters: list[Parameter],
) -> None:
    """Two-stage detectors now tell their RPN that it has one class."""
    signatures = runtime("v2").calls.get(_parent(part, call) or "", []) if call else []
    if call and call.args and any(one.startswith("num_classes") for one in signatures):
        file.replace(call.args[0], "num_classes")
    elif method.args.kwarg:
        return
    replace_signature(
        file, method, "__init__", _with(parameters, Parameter("num_classes", default="1"))
    )


def _detector(
    file: PythonFile,
    part: Part,
    method: ast.FunctionDef,
    call: ast.Call,
    parameters: list[Parameter],
) -> None:
    """`data_preprocessor` has taken the place of `pretrained`."""
    old, new = "pretrained", "data_preprocessor"
    uses = [one for one in file.nodes(ast.Name, method) if one.id == old]
    if any(call not in file.ancestors(one) for one in uses):
        raise Obstacle("its constructor loads pretrained weights itself")
    for use in uses:
        named = file.parent(use)
        if isinstance(named, ast.keyword):
            file.replace(named, f"{new}={new}")
        else:
            file.replace(use, new)
    if uses:
        renamed = [replace(one, name=new) if one.name == old else one for one in parameters]
        replace_signature(file, method, "__init__", renamed)
    elif not method.args.kwarg:
        replace_signature(
            file, method, "__init__", _with(parameters, Parameter(new, default="None"))
        )
        with file.edit_call(call) as edit:
            edit.set(new, new)
