import ast

from codemods.v2_to_v3.plugins.native.base import ClassCodemod
from codemods.v2_to_v3.plugins.own_code import (
    PLUGIN,
    OwnClass,
    is_super,
    own_classes,
    parameters,
    self_uses,
)
from migrate.api import Config, ConfigCodemod, Context, Example, PythonFile, Safety

_BACKBONE = """
    from mmdet.models.builder import BACKBONES


    @BACKBONES.register_module()
    class PatchNet(nn.Module):
        def __init__(self, depth{}):
            super().__init__()
            {}

        def init_weights(self, pretrained=None):
            {}load(self, pretrained)
    """
_OLD_BACKBONE = _BACKBONE.format("", "self.depth = depth", "")
_NEW_BACKBONE = _BACKBONE.format(
    ", pretrained=None",
    "self.pretrained = pretrained\n            self.depth = depth",
    "pretrained = pretrained or self.pretrained\n            ",
)


def mentions_pretrained(function: ast.FunctionDef | None) -> bool:
    names = ("arg", "id", "attr", "value")
    nodes = ast.walk(function) if function else ()
    return any(getattr(node, name, None) == "pretrained" for node in nodes for name in names)


def takes_pretrained(own: OwnClass) -> bool:
    """Whether the project's code loads the weights that its constructor is told of."""
    return any(mentions_pretrained(one.methods.get("__init__")) for one in own.lineage)


class PretrainedBackbone(ClassCodemod):
    """Let a backbone that was handed its weights in `init_weights(pretrained)` still load them.

    Up to 2.11 the detector passed the path. mmengine calls `init_weights()` bare, so the
    backbone would train from random weights. It now takes `pretrained` in its constructor.
    """

    id = "pretrained-backbone"
    for_models = True
    triggers = ("pretrained", "register_module")
    examples = (
        Example(_OLD_BACKBONE, _NEW_BACKBONE, path="net.py"),
        Example(_BACKBONE.format(", pretrained", "self.init_weights(pretrained)", ""), path="n.py"),
    )

    def run(self, context: Context) -> None:
        context.fact(_late_loaders)
        super().run(context)

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        method = own.info.methods.get("init_weights")
        has_stock_parent = any(parent.is_in("models") for parent in own.parents)
        if method and parameters(method)[1:] == ["pretrained"]:
            if not method.args.defaults:
                file.replace(method.args.args[1], f"{file.code(method.args.args[1])}=None")
            for call in file.calls_named("init_weights", within=method):
                if has_stock_parent and is_super(getattr(call.func, "value", call)):
                    with file.edit_call(call) as edit:
                        edit.remove("pretrained", 0)
        if own.info.qualified not in context.fact(_late_loaders):
            return
        if method and "self.pretrained" not in file.code(method) and _uses_path(method):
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


class PretrainedArgument(ConfigCodemod):
    """Hand `model.pretrained` to a backbone that the project defines, as 2.x's detectors did.

    The usual cure, `init_cfg`, loads nothing when the backbone has its own `init_weights` or
    lets `**kwargs` swallow the argument.
    """

    id = "pretrained-argument"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            "model = dict(pretrained='a.pth', backbone=dict(type='PatchNet'))\n",
            "model = dict(backbone=dict(type='PatchNet', pretrained='a.pth'))\n",
            path="configs/net.py",
            given={"net.py": _NEW_BACKBONE},
        ),
        Example(
            "model = dict(pretrained='a.pth', backbone=dict(type='ResNet'))\n",
            path="configs/net.py",
            given={"net.py": _NEW_BACKBONE},
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        own = context.fact(_by_type).get(config.find("model.backbone.type"))
        if not own or not config.has("model.pretrained") or config.has("model.detector"):
            return
        if takes_pretrained(own):
            if config.find("model.pretrained") or not config.has("model.backbone.pretrained"):
                config.move("model.pretrained", "model.backbone.pretrained")
            constructor = own.method("__init__")
            if constructor and (constructor.args.kwarg or "init_cfg" in parameters(constructor)):
                # A base's stock backbone gains `init_cfg`, which this one then only switches off.
                config["model"]["backbone"].implying(init_cfg=None)
        elif config.find("model.pretrained") and not _honours_init_cfg(own):
            message = f"{own.info.name} neither takes `pretrained` nor loads its `init_cfg`"
            fix = "pass `init_cfg` on to BaseModule, and call its `init_weights`"
            config.report(Safety.MANUAL, "model.pretrained", message, fix)


def _honours_init_cfg(own: OwnClass) -> bool:
    method = own.method("init_weights")
    if method is None:
        return bool(own.parents) or "BaseModule" in str(own.outside)
    return any(is_super(use.value) or use.attr == "init_cfg" for use in self_uses(method))


def _by_type(context: Context) -> dict[str, OwnClass]:
    return {name: own for own in own_classes(context) for name in own.registered}
