"""How an RPN thins out its proposals."""

from typing import Any

from codemods.to_2.stock.catalogue import RPN_HEADS
from codemods.to_2.stock.signs import StockCodemod, is_written_for_1x, kind_of, model_of
from migrate.api import Config, Context, Example, Safety, rename

PLACES = ("model.train_cfg.rpn_proposal", "model.test_cfg.rpn")


class RpnNms(StockCodemod):
    """Turn an RPN's `nms_thr`, `nms_post` and `max_num` into `nms` and `max_per_img`.

    In 1.x `nms_post` capped each level and `max_num` the image; until 2.10 `nms_post` capped the
    image. A cap for each level, and NMS across levels, remain only in the guided-anchor RPN.
    """

    id = "stock-rpn-nms"
    version = "2.10"
    examples = (
        Example(
            path="configs/rpn.py",
            before="""
                model = dict(
                    type='RPN',
                    rpn_head=dict(type='RPNHead'),
                    test_cfg=dict(
                        rpn=dict(
                            nms_across_levels=False,
                            nms_pre=1000,
                            nms_post=300,
                            max_num=300,
                            nms_thr=0.7)))
            """,
            after="""
                model = dict(
                    type='RPN',
                    rpn_head=dict(type='RPNHead'),
                    test_cfg=dict(
                        rpn=dict(
                            nms_pre=1000,
                            max_per_img=300,
                            nms=dict(type='nms', iou_threshold=0.7))))
            """,
        ),
        Example(
            path="configs/own_rpn.py",
            before="""
                model = dict(
                    type='RPN',
                    rpn_head=dict(type='OurRPNHead'),
                    test_cfg=dict(rpn=dict(max_num=300, nms_thr=0.7)))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        head = model_of(config).get("rpn_head", {})
        if kind_of(head) not in RPN_HEADS:
            return
        for place in PLACES:
            options = config.find(place)
            if not isinstance(options, dict) or "nms_thr" not in options:
                continue
            if head["type"] == "GARPNHead":
                rename(options, "max_num", "max_per_img")
            else:
                is_old = is_written_for_1x(config, context)
                levels = len(head.get("anchor_strides", range(5))) if is_old else 0
                _convert_caps(options, levels, config, place)
            nms = options.get("nms") or {"type": "nms", "iou_threshold": options["nms_thr"]}
            rename(options, "nms_thr", "nms")
            options["nms"] = nms


def _convert_caps(options: dict[str, Any], levels: int, config: Config, place: str) -> None:
    """`levels` is 0 for the RPN of early 2.x, which never treated levels apart."""
    if levels > 1 and options.get("nms_across_levels"):
        config.report(
            Safety.REVIEW,
            f"{place}.nms_across_levels",
            "the RPN no longer runs NMS across levels, so its proposals overlap more",
            "raise `max_per_img` if recall drops",
        )
    options.pop("nms_across_levels", None)
    if "max_per_img" in options or "nms_post" not in options:
        options.pop("nms_post", None)
        if "max_per_img" not in options:
            rename(options, "max_num", "max_per_img")
        options.pop("max_num", None)
        return
    each, total = options["nms_post"], options.get("max_num", options["nms_post"])
    candidates = options.get("nms_pre", -1)
    if levels > 1 and each < total and not 0 < candidates <= each:
        config.report(
            Safety.REVIEW,
            f"{place}.nms_post",
            f"the RPN no longer caps each level at {each} proposals, only the image at {total}",
            f"set `nms_pre={each}` for a like effect",
        )
    keeps_total = "max_num" in options and (levels > 1 or (levels == 1 and total <= each))
    kept, dropped = ("max_num", "nms_post") if keeps_total else ("nms_post", "max_num")
    options.pop(dropped, None)
    rename(options, kept, "max_per_img")
