from codemods.mmdet.signatures import is_stock
from codemods.to_3.config_helpers import ON_STOCK_MMDET, imply, native_model
from migrate.api import Config, ConfigCodemod, Context, Example


class Pretrained(ConfigCodemod):
    """Move the detector's `pretrained` to the parts that loaded it.

    3.x detectors do not take it. Stock parts get an `init_cfg`; any other backbone gets the
    `pretrained` argument that the 2.x detector passed to it.
    """

    id = "pretrained"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/r50.py",
            before="""
                model = dict(
                    type='RetinaNet',
                    pretrained='r50.pth',
                    backbone=dict(type='ResNet', depth=50))
            """,
            after="""
                model = dict(
                    type='RetinaNet',
                    backbone=dict(
                        type='ResNet',
                        depth=50,
                        init_cfg=dict(type='Pretrained', checkpoint='r50.pth')))
            """,
        ),
        Example(
            path="configs/own.py",
            before="model = dict(type='RetinaNet', backbone=dict(type='Own', pretrained='a'))\n",
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = native_model(config)
        if "pretrained" not in model or not isinstance(model.get("backbone"), dict):
            if not model.get("pretrained", True):
                del model["pretrained"]
            return
        checkpoint = model.pop("pretrained")
        for part in filter(None, (model["backbone"], config.find("model.roi_head.shared_head"))):
            imply(part, init_cfg=None, pretrained=None)
            if not checkpoint:
                continue
            if is_stock(part.get("type", "ResNet"), context):
                part.pop("pretrained", None)
                part["init_cfg"] = dict(type="Pretrained", checkpoint=checkpoint)
            else:
                part["pretrained"] = checkpoint
