"""What validation measures."""

from codemods.to_2.stock.signs import StockCodemod, is_written_for_1x, kind_of
from migrate.api import Config, Context, Example

COCO_STYLE = ("CocoDataset", "CityscapesDataset")


class EvaluationMetric(StockCodemod):
    """Name the metric that 1.x chose by looking at the model.

    A model with a mask head was also scored on masks, and an RPN on recall. The default now is
    boxes alone.
    """

    id = "stock-evaluation"
    examples = (
        Example(
            path="configs/mask.py",
            before="""
                model = dict(
                    type='MaskRCNN', bbox_roi_extractor=dict(), mask_head=dict(type='FCNMaskHead'))
                data = dict(val=dict(type='CocoDataset'))
                evaluation = dict(interval=2)
            """,
            after="""
                model = dict(
                    type='MaskRCNN', bbox_roi_extractor=dict(), mask_head=dict(type='FCNMaskHead'))
                data = dict(val=dict(type='CocoDataset'))
                evaluation = dict(interval=2, metric=['bbox', 'segm'])
            """,
        ),
        Example(
            path="configs/boxes_only.py",
            before="""
                model = dict(
                    type='MaskRCNN', bbox_roi_extractor=dict(), mask_head=dict(type='FCNMaskHead'))
                data = dict(val=dict(type='CocoDataset'))
                evaluation = dict(metric='bbox')
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if config.has("evaluation.metric") or kind_of(config.find("data.val")) not in COCO_STYLE:
            return
        if not is_written_for_1x(config, context):
            return
        if config.whole.find("model.type") == "RPN":
            config.put("evaluation.metric", "proposal_fast")
        elif config.whole.find("model.mask_head"):
            config.put("evaluation.metric", ["bbox", "segm"])
