import ast

from codemods.v2_to_v3.plugins.carrying.release import registrations
from codemods.v2_to_v3.plugins.native.base import ClassCodemod
from codemods.v2_to_v3.plugins.own_code import PLUGIN, OwnClass, is_native, is_old, own_classes
from codemods.v2_to_v3.plugins.stock import REGISTRIES, all_named, taken_names
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    PythonFile,
    Safety,
    keyword,
    typed_dicts,
)

_SHARED_REGISTRIES = {
    *REGISTRIES,
    *("HOOKS", "OPTIMIZERS", "OPTIMIZER_BUILDERS", "ATTENTION", "TRANSFORMER_LAYER"),
    *("TRANSFORMER_LAYER_SEQUENCE", "POSITIONAL_ENCODING", "FEEDFORWARD_NETWORK", "PLUGIN_LAYERS"),
    *("CONV_LAYERS", "NORM_LAYERS", "ACTIVATION_LAYERS", "UPSAMPLE_LAYERS", "DROPOUT_LAYERS"),
}
_SWIN = """
    from mmdet.models.builder import BACKBONES


    @BACKBONES.register_module({})
    class {}:
        pass
    """


def new_names(context: Context) -> dict[str, str]:
    """The project's types that the new libraries have taken, each with its new name."""
    names = {}
    for own in own_classes(context):
        for name, registry in own.registered.items():
            is_due = is_old if registry in ("DATASETS", "PIPELINES", "HOOKS") else is_native
            shared = registry in _SHARED_REGISTRIES and is_due(context, own.info.file)
            if shared and name in taken_names() and not _replaces_stock(own, name):
                names[name] = f"Custom{name}"
    return names


def _replaces_stock(own: OwnClass, name: str) -> bool:
    """A model part that was forced over mmdet's own may be what stock code builds by default."""
    calls = [one for one in own.node.decorator_list if isinstance(one, ast.Call)]
    is_forced = any(keyword(call, "force", 1) for call in calls)
    is_default = any(one.is_in("models.losses", "models.utils", "core") for one in all_named(name))
    return is_forced and is_default


class NameCollisions(ClassCodemod):
    """Register a class under a new name when mmdet 3.3 or mmengine has taken its own.

    Forcing the name would replace the stock class for every config, and a registry of its own
    would build the stock class in silence. The class keeps its Python name.
    """

    id = "name-collisions"
    examples = (
        Example(
            _SWIN.format("", "SwinTransformer"),
            _SWIN.format("name='CustomSwinTransformer'", "SwinTransformer"),
            path="swin.py",
            findings=(Safety.SAFE,),
        ),
        Example(_SWIN.format("", "PatchNet"), path="patchnet.py"),
    )

    def run(self, context: Context) -> None:
        if context.fact(new_names):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        super().visit(file, context)
        names = context.fact(new_names) if self.takes(file, context) else {}
        for argument in file.nodes(ast.keyword):
            value = argument.value
            if argument.arg == "type" and isinstance(value, ast.Constant) and value.value in names:
                file.replace(value, file.style.adapt(repr(names[str(value.value)])))

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        for method, name in registrations(own.node):
            if not (new := context.fact(new_names).get(name)):
                continue
            call, text = file.parent(method), file.style.adapt(repr(new))
            if isinstance(call, ast.Call):
                with file.edit_call(call) as edit:
                    edit.remove("force", 1)
                    edit.set("name", text, 0)
            else:
                file.replace(method, f"{file.code(method)}(name={text})")
            message = f"the type {name} now belongs to mmdet 3.3 or mmengine; this one is {new}"
            context.report(Safety.SAFE, file.path, own.node, message)


class RenamedTypes(ConfigCodemod):
    """Use in configs the names that `name-collisions` gave to the project's classes."""

    id = "renamed-types"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            "model = dict(backbone=dict(type='SwinTransformer'))\n",
            "model = dict(backbone=dict(type='CustomSwinTransformer'))\n",
            path="configs/swin.py",
            given={"swin.py": _SWIN.format("", "SwinTransformer")},
        ),
        Example("model = dict(backbone=dict(type='SwinTransformer'))\n", path="configs/swin.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        names = context.fact(new_names)
        if config.has("train_dataloader") or config.has("model.data_preprocessor"):
            return
        for part in typed_dicts(config):
            if part["type"] in names:
                part["type"] = names[part["type"]]
        if config.find("optimizer.constructor") in names:
            config["optimizer"]["constructor"] = names[config.find("optimizer.constructor")]
