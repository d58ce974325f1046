import ast

from codemods.to_3.plugin.backbones import (
    BACKBONE,
    NEW_BACKBONE,
    mentions_pretrained,
    takes_pretrained,
)
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin_code import OwnClass, is_super, own_classes, parameters, self_uses
from migrate.api import Context, Example, PythonFile

_OLD_BACKBONE = BACKBONE.format("", "self.depth = depth", "")


class PretrainedBackbone(ClassCodemod):
    """Let a backbone that was handed its weights in `init_weights(pretrained)` still load them.

    Up to 2.11 the detector passed the path. Later releases and mmengine call `init_weights()` bare,
    so the backbone would train from random weights. It now takes `pretrained` in its constructor.
    """

    id = "pretrained-backbone"
    version = "2.x"
    for_models = True
    triggers = ("pretrained", "register_module")
    examples = (
        Example(_OLD_BACKBONE, NEW_BACKBONE, path="net.py"),
        Example(BACKBONE.format(", pretrained", "self.init_weights(pretrained)", ""), path="n.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        late_loaders = context.once(_late_loaders)
        method = own.info.methods.get("init_weights")
        has_stock_parent = any(parent.is_in("models") for parent in own.parents)
        if method and parameters(method)[1:] == ["pretrained"]:
            if not method.args.defaults:
                file.replace(method.args.args[1], f"{file.code(method.args.args[1])}=None")
            for call in file.calls_named("init_weights", within=method):
                if has_stock_parent and is_super(getattr(call.func, "value", call)):
                    with file.edit_call(call) as edit:
                        edit.remove("pretrained", 0)
        if own.info.qualified not in late_loaders:
            return
        if method and _uses_path(method) and all(u.attr != "pretrained" for u in self_uses(method)):
            first = method.body[bool(ast.get_docstring(method)) and len(method.body) > 1]
            file.insert_before(first, "pretrained = pretrained or self.pretrained")
        constructor = own.info.methods.get("__init__")
        if constructor and not mentions_pretrained(constructor):
            _add_parameter(file, constructor, has_stock_parent or len(own.lineage) > 1)


def _uses_path(method: ast.FunctionDef) -> bool:
    names = [node for node in ast.walk(method) if getattr(node, "id", "") == "pretrained"]
    handed_on = [
        value
        for call in ast.walk(method)
        if isinstance(call, ast.Call) and is_super(getattr(call.func, "value", call))
        for value in (*call.args, *(one.value for one in call.keywords))
    ]
    return any(name not in handed_on for name in names)


def _late_loaders(context: Context) -> set[str]:
    """Backbones that only learn of their weights in `init_weights`, with their own ancestors."""
    found = set()
    for own in own_classes(context):
        method = own.method("init_weights")
        is_backbone = not {"BACKBONES", "MODELS"}.isdisjoint(own.registered.values())
        late = method is not None and "pretrained" in parameters(method)
        if is_backbone and late and own.method("__init__") and not takes_pretrained(own):
            found |= {one.qualified for one in own.lineage}
    return found


def _add_parameter(file: PythonFile, constructor: ast.FunctionDef, hands_on: bool) -> None:
    arguments = constructor.args
    parts: list[ast.arg | ast.expr | None] = [*arguments.args, *arguments.defaults]
    parts += [arguments.vararg, *arguments.kwonlyargs, *arguments.kw_defaults]
    end = max(file.span(part)[1] for part in parts if part)
    one_a_line = file.text[: file.span(arguments.args[-1])[0]].rstrip(" \t").endswith("\n")
    gap = f"\n{file.indent(arguments.args[-1])}" if one_a_line else " "
    file.splice(end, end, f",{gap}pretrained=None")
    upward = [
        call
        for call in file.calls_named("__init__", within=constructor)
        if is_super(getattr(call.func, "value", call))
    ]
    if hands_on and upward:
        with file.edit_call(upward[0]) as edit:
            edit.set("pretrained", "pretrained")
    start = file.statement(upward[0]) if upward else constructor.body[-1]
    file.insert_after(start, "self.pretrained = pretrained")
