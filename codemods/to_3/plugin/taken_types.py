"""New names for a plugin's types whose names mmdet 3.3 has taken."""

from codemods.mmdet.mmdet_names import REGISTRIES, all_named, taken_names
from codemods.to_3.plugin_code import OwnClass, is_native, is_old, own_classes
from migrate.api import Context

_SHARED_REGISTRIES = {
    *REGISTRIES,
    *("HOOKS", "OPTIMIZERS", "OPTIMIZER_BUILDERS", "ATTENTION", "TRANSFORMER_LAYER"),
    *("TRANSFORMER_LAYER_SEQUENCE", "POSITIONAL_ENCODING", "FEEDFORWARD_NETWORK", "PLUGIN_LAYERS"),
    *("CONV_LAYERS", "NORM_LAYERS", "ACTIVATION_LAYERS", "UPSAMPLE_LAYERS", "DROPOUT_LAYERS"),
}

SWIN = """
    from mmdet.models.builder import BACKBONES


    @BACKBONES.register_module({})
    class {}:
        pass
    """


def new_names(context: Context) -> dict[str, str]:
    """The project's types that the new libraries have taken, each with its new name."""
    names = {}
    for own in context.scan.fact(own_classes):
        file = context.python(own.info.file.path)
        for name, registry in own.registered.items():
            is_due = is_old if registry in ("DATASETS", "PIPELINES", "HOOKS") else is_native
            shared = registry in _SHARED_REGISTRIES and file and is_due(context, file)
            if shared and name in taken_names() and not _replaces_stock(own, name):
                names[name] = f"Custom{name}"
    return names


def _replaces_stock(own: OwnClass, name: str) -> bool:
    """A model part that was forced over mmdet's own may be what stock code builds by default."""
    is_default = any(one.is_in("models.losses", "models.utils", "core") for one in all_named(name))
    return own.is_forced and is_default
