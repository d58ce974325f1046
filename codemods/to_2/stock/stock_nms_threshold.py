"""The name of NMS's threshold."""

from codemods.to_2.stock.catalogue import ANCHOR_FREE_HEADS
from codemods.to_2.stock.signs import StockCodemod, is_written_for_1x, kind_of, model_of
from migrate.api import Config, Context, Example, rename, typed_dicts


class NmsThreshold(StockCodemod):
    """Rename NMS's `iou_thr` to `iou_threshold`."""

    id = "stock-nms-threshold"
    version = "2.3"
    examples = (
        Example(
            path="configs/faster.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    test_cfg=dict(rcnn=dict(nms=dict(type='soft_nms', iou_thr=0.5))))
            """,
            after="""
                model = dict(
                    type='FasterRCNN',
                    test_cfg=dict(rcnn=dict(nms=dict(type='soft_nms', iou_threshold=0.5))))
            """,
        ),
        Example(
            path="configs/rotated.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    test_cfg=dict(rcnn=dict(nms=dict(type='rotated_nms', iou_thr=0.1))))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        is_undated = kind_of(model.get("bbox_head")) in ANCHOR_FREE_HEADS
        if is_undated and context.project.origin.major < 2 and is_written_for_1x(config, context):
            return  # the old name is what tells that its classes are still to be recounted
        for nms in typed_dicts(model.get("test_cfg")):
            if nms["type"] in ("nms", "soft_nms"):
                rename(nms, "iou_thr", "iou_threshold")
