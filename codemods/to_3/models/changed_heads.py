from codemods.mmdet.signatures import is_stock
from codemods.to_3.config_helpers import ON_STOCK_MMDET, is_old, native_model
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, typed_dicts

_SSD = (
    Safety.MANUAL,
    "mmdet 3.3's `SSDHead` trains, but fails with an AttributeError on `loss_cls` when it predicts",
    "run `mmdet.models.SSDHead.loss_cls = None` first, say in a module named in `custom_imports`",
)
#: What the code of a stock head now does otherwise, whatever its config says.
_DIFFERENCES = {
    "SSDHead": _SSD,
    "PISASSDHead": _SSD,
    "HybridTaskCascadeRoIHead": (
        Safety.REVIEW,
        "mmdet 3.3 predicts HTC's masks from the last stage alone; 2.x averaged all stages",
        "evaluate an old checkpoint again before comparing mask AP",
    ),
    "RegionAssigner": (
        Safety.REVIEW,
        "mmdet 3.3 ignores the anchors near a box on the neighbouring levels; 2.x meant to, and "
        "ignored the first anchors of each level instead, so the losses differ",
        "compare a short training run before relying on the old results",
    ),
    "MaskScoringRoIHead": (
        Safety.REVIEW,
        "mmdet 3.3 gives boxes the mask's score as well; 2.x kept the two apart",
        "evaluate an old checkpoint again before comparing box AP",
    ),
}


class ChangedHeads(ConfigCodemod):
    """Deal with stock heads that predict differently in 3.3 under the same config.

    One-stage heads ignored `min_bbox_size` and now obey it, so it is switched off. What no
    setting can restore is a finding.
    """

    id = "changed-heads"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/ssd.py",
            before="""
                model = dict(bbox_head=dict(type='SSDHead'), test_cfg=dict(min_bbox_size=8))
                runner = dict(max_epochs=24)
            """,
            after="""
                model = dict(bbox_head=dict(type='SSDHead'), test_cfg=dict(min_bbox_size=-1))
                runner = dict(max_epochs=24)
            """,
            findings=(Safety.MANUAL,),
        ),
        Example(
            path="configs/cascade_rpn.py",
            before="""
                model = dict(train_cfg=dict(rpn=[dict(assigner=dict(type='RegionAssigner'))]))
                runner = dict(max_epochs=12)
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path="configs/new.py",
            before="""
                model = dict(bbox_head=dict(type='FCOSHead'), test_cfg=dict(min_bbox_size=8))
                train_cfg = dict(max_epochs=24)
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = native_model(config)
        if not is_old(config.whole):
            return
        size = config.find("model.test_cfg.min_bbox_size") or 0
        if model and size > 0 and is_stock(config.find("model.bbox_head.type", ""), context):
            model["test_cfg"]["min_bbox_size"] = -1
        for part in typed_dicts(model):
            if part["type"] in _DIFFERENCES and is_stock(part["type"], context):
                safety, message, fix = _DIFFERENCES[part["type"]]
                config.report(safety, part, message, fix)
