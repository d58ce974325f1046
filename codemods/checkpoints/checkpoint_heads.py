from codemods.checkpoints.signs import RULES, example, is_from_1x
from migrate.api import CheckpointCodemod, Config, Context


class HeadWeights(CheckpointCodemod):
    """Convert 1.x weights: move the second stage under `roi_head`, and background to the end.

    Softmax classifiers get their background row last. Box regressors, mask predictors and the
    mask IoU head lose the channels that they had for it.
    """

    id = "checkpoint-heads"
    version = "2.0"
    rules = RULES / "heads.py"
    reason = "Stock models name their layers and order their classes differently from mmdet 1.x."
    examples = (
        example("dict(type='RetinaNet', head=dict(type='LegacyAnchorGenerator'))", True),
        example("dict(type='RetinaNet', head=dict(type='AnchorGenerator'))", False),
    )

    def concerns(self, config: Config, context: Context) -> bool:
        return is_from_1x(config)
