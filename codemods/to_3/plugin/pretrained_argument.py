from codemods.to_3.plugin.backbones import NEW_BACKBONE, takes_pretrained
from codemods.to_3.plugin_code import (
    PLUGIN,
    OwnClass,
    classes_by_type,
    is_super,
    parameters,
    self_uses,
)
from migrate.api import Config, ConfigCodemod, Context, Example, Safety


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
            given={"net.py": NEW_BACKBONE},
        ),
        Example(
            "model = dict(pretrained='a.pth', backbone=dict(type='ResNet'))\n",
            path="configs/net.py",
            given={"net.py": NEW_BACKBONE},
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        own = context.once(classes_by_type).get(config.find("model.backbone.type"))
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
        return bool(own.parents) or any(base.endswith(".BaseModule") for base in own.outside)
    return any(is_super(use.value) or use.attr == "init_cfg" for use in self_uses(method))
