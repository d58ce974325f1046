"""SSD's extra layers."""

from codemods.to_2.stock.signs import StockCodemod, kind_of, model_of, stages
from migrate.api import Config, Context, Example

LAYERS: dict[int, dict[str, object]] = {
    300: {
        "out_channels": (512, 1024, 512, 256, 256, 256),
        "level_strides": (2, 2, 1, 1),
        "level_paddings": (1, 1, 0, 0),
    },
    512: {
        "out_channels": (512, 1024, 512, 256, 256, 256, 256),
        "level_strides": (2, 2, 2, 2, 1),
        "level_paddings": (1, 1, 1, 1, 1),
        "last_kernel_size": 4,
    },
}


class SsdNeck(StockCodemod):
    """Move SSD's extra layers and L2 norm from the backbone into an `SSDNeck`.

    The backbone still accepts `input_size`, but no longer builds the layers that it stood for.
    """

    id = "stock-ssd-neck"
    version = "2.14"
    examples = (
        Example(
            path="configs/ssd300.py",
            before="""
                model = dict(
                    type='SingleStageDetector',
                    backbone=dict(type='SSDVGG', input_size=300, depth=16, l2_norm_scale=20),
                    neck=None)
            """,
            after="""
                model = dict(
                    type='SingleStageDetector',
                    backbone=dict(type='SSDVGG', depth=16),
                    neck=dict(
                        type='SSDNeck',
                        in_channels=(512, 1024),
                        out_channels=(512, 1024, 512, 256, 256, 256),
                        level_strides=(2, 2, 1, 1),
                        level_paddings=(1, 1, 0, 0),
                        l2_norm_scale=20))
            """,
        ),
        Example(
            path="configs/ssd300_with_neck.py",
            before="""
                model = dict(
                    type='SingleStageDetector',
                    backbone=dict(type='SSDVGG', depth=16),
                    neck=dict(type='SSDNeck'))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        backbone = model.get("backbone", {})
        if kind_of(backbone) != "SSDVGG" or backbone.get("input_size") not in LAYERS:
            return
        if any(kind_of(neck) == "SSDNeck" for neck in stages(model.get("neck"))):
            return
        neck = {
            "type": "SSDNeck",
            "in_channels": (512, 1024),
            **LAYERS[backbone.pop("input_size")],
            "l2_norm_scale": backbone.pop("l2_norm_scale", 20),
        }
        # A neck of the author's own came after these layers, and still does.
        model["neck"] = [neck, *stages(model["neck"])] if model.get("neck") else neck
