from codemods.checkpoints.signs import RULES, example, is_from_1x
from migrate.api import CheckpointCodemod, Config, Context

REBUILT = ("DETR", "DeformableDETR", "MaskFormer", "Mask2Former", "YOLACT", "RPN")


class RebuiltDetectors(CheckpointCodemod):
    """Rename the weights of the detectors that 3.0 rebuilt.

    These are DETR, Deformable DETR, MaskFormer, Mask2Former, YOLACT and the stand-alone RPN.
    """

    id = "checkpoint-rebuilt-detectors"
    version = "3.0"
    rules = RULES / "structure.py"
    reason = "Checkpoints from mmdet 2.x have other parameter names than these detectors now do."
    examples = (example("dict(type='DETR')", True), example("dict(type='FCOS')", False))

    def concerns(self, config: Config, context: Context) -> bool:
        return config.find("model.type") in REBUILT and not is_from_1x(config)
