from codemods.checkpoints.signs import RULES, example, is_from_1x
from migrate.api import CheckpointCodemod, Config, Context


class LayerNames(CheckpointCodemod):
    """Rename the weights of layers that moved between 0.5 and 2.14.

    These are deformable offsets, the outputs of FCOS and FoveaBox, NAS-FPN's cells, RetinaNet's
    towers, the first DETR's attention, and SSD's extra layers.
    """

    id = "checkpoint-layers"
    version = "2.14"
    rules = RULES / "layers.py"
    reason = "Checkpoints from before mmdet 2.14 have other names for SSD's layers."
    examples = (
        example("dict(type='SingleStageDetector', backbone=dict(type='SSDVGG'))", True),
        example("dict(type='SingleStageDetector', backbone=dict(type='ResNet'))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        return config.find("model.backbone.type") == "SSDVGG" and not is_from_1x(config)
