from collections.abc import Callable
from typing import Any

from codemods.mmdet.signatures import is_own_class
from codemods.to_3.config_helpers import (
    ON_STOCK_MMDET,
    as_list,
    drop,
    is_old,
    native_model,
    picked,
)
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, rename, typed_dicts

Part = dict[str, Any]
_FOCAL_LOSSES = ("FocalLoss", "GHMC", "QualityFocalLoss")
_NEVER_SAMPLED = ("ATSSHead", "GFLHead", "LDHead", "VFNetHead", "DDODHead", "SSDHead", "TOODHead")
_SAMPLED_UNLESS_FOCAL = (
    *("AnchorHead", "RPNHead", "RetinaHead", "RetinaSepBNHead", "PISARetinaHead", "FSAFHead"),
    *("SABLRetinaHead", "GARetinaHead", "GARPNHead", "FreeAnchorRetinaHead", "RepPointsHead"),
)


class ModelArguments(ConfigCodemod):
    """Respell the arguments of stock heads, necks and assigners that changed in 3.x.

    A sampler that a 2.x head ignored, as it did beside a focal loss, would now be used; it
    becomes the `PseudoSampler` that was really in effect.
    """

    id = "model-arguments"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/sparse.py",
            before="""
                model = dict(
                    train_cfg=dict(
                        assigner=dict(
                            type='HungarianAssigner',
                            cls_cost=dict(type='FocalLossCost', weight=2.0),
                            reg_cost=dict(type='BBoxL1Cost', weight=5.0),
                            iou_cost=dict(type='IoUCost', weight=2.0))))
            """,
            after="""
                model = dict(
                    train_cfg=dict(
                        assigner=dict(
                            type='HungarianAssigner',
                            match_costs=[
                                dict(type='FocalLossCost', weight=2.0),
                                dict(type='BBoxL1Cost', weight=5.0),
                                dict(type='IoUCost', weight=2.0)
                            ])))
            """,
        ),
        Example(
            path="configs/own.py", before="model = dict(neck=dict(type='Own', in_channel=8))\n"
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = native_model(config)
        for part in typed_dicts(model):
            kind = part["type"]
            if kind.startswith("mmcls."):
                _use_mmpretrain(config, part)
            elif kind in _RESPELL and not is_own_class(kind, context):
                _RESPELL[kind](part)
        if is_old(config.whole):
            _unsample(model.get("bbox_head"), config.find("model.train_cfg"))
            _unsample(model.get("rpn_head"), config.find("model.train_cfg.rpn"))


def _unsample(head: Any, settings: Any) -> None:
    if not (isinstance(head, dict) and isinstance(settings, dict) and settings.get("sampler")):
        return
    kind = head.get("type")
    default = "CrossEntropyLoss" if kind != "RepPointsHead" else "FocalLoss"
    is_focal = (head.get("loss_cls") or {}).get("type", default) in _FOCAL_LOSSES
    ignored = kind in _NEVER_SAMPLED or (kind in _SAMPLED_UNLESS_FOCAL and is_focal)
    if ignored and settings["sampler"].get("type") != "PseudoSampler":
        settings["sampler"] = dict(type="PseudoSampler")


def _use_mmpretrain(config: Config, part: Part) -> None:
    config.report(
        Safety.REVIEW,
        part,
        f"`{part['type']}` now comes from mmpretrain, which replaced mmcls",
        "install mmpretrain, and check that its class takes the same arguments",
    )
    part["type"] = part["type"].replace("mmcls.", "mmpretrain.")
    imports = config.get("custom_imports") or {}
    if imports.get("imports"):
        names = [name.replace("mmcls", "mmpretrain") for name in as_list(imports["imports"])]
        imports["imports"] = names


def _plural_channels(part: Part) -> None:
    rename(part, "in_channel", "in_channels")
    rename(part, "feat_channel", "feat_channels")


def _match_costs(part: Part) -> None:
    costs = dict(cls_cost=dict(type="ClassificationCost", weight=1.0))
    if part["type"] == "MaskHungarianAssigner":
        costs["mask_cost"] = dict(type="FocalLossCost", weight=1.0, binary_input=True)
        costs["dice_cost"] = dict(type="DiceCost", weight=1.0)
    elif "match_costs" in part:
        return
    else:
        costs["reg_cost"] = dict(type="BBoxL1Cost", weight=1.0)
        costs["iou_cost"] = dict(type="IoUCost", iou_mode="giou", weight=1.0)
    part["type"] = "HungarianAssigner"
    part["match_costs"] = [part.pop(name, default) for name, default in costs.items()]


def _dilations(part: Part) -> None:
    part.setdefault("block_dilations", [2, 4, 6, 8])  # fixed in the code of early releases


def _extra_levels(part: Part) -> None:
    if "extra_convs_on_inputs" in part:
        source = "on_input" if part.pop("extra_convs_on_inputs") else "on_output"
        if part.get("add_extra_convs") is True:
            part["add_extra_convs"] = source


def _panoptic_head(part: Part) -> None:
    part.pop("num_classes", None)
    things, stuff = part.pop("fg_range", None), part.pop("bg_range", None)
    if things and stuff:
        part["num_things_classes"] = things[1] - things[0] + 1
        part["num_stuff_classes"] = stuff[1] - stuff[0] + 1


def _panoptic_detector(model: Part) -> None:
    """2.x chose its instances by `test_cfg.panoptic`, 3.x by `test_cfg.rcnn`."""
    settings = model.get("test_cfg") or {}
    chosen = picked(
        settings.get("panoptic") or {}, "score_thr", "nms", "max_per_img", "mask_thr_binary"
    )
    if chosen:
        settings.setdefault("rcnn", {}).update(chosen)
        drop(settings["panoptic"], *chosen)


def _not_for_ascend(part: Part) -> None:
    part["type"] = part["type"].removeprefix("Ascend")


_RESPELL: dict[str, Callable[[Part], None]] = {
    "CTResNetNeck": _plural_channels,
    "CenterNetHead": _plural_channels,
    "CascadeRPNHead": lambda part: part.setdefault("num_classes", 1),
    "DilatedEncoder": _dilations,
    "FPN": _extra_levels,
    "PAFPN": _extra_levels,
    "NASFPN": lambda part: drop(part, "add_extra_convs"),
    "StageCascadeRPNHead": lambda part: drop(part, "sampling"),
    "HungarianAssigner": _match_costs,
    "MaskHungarianAssigner": _match_costs,
    "PanopticFPNHead": _panoptic_head,
    "PanopticFPN": _panoptic_detector,
    **dict.fromkeys(
        ("AscendAnchorHead", "AscendRetinaHead", "AscendSSDHead", "AscendMaxIoUAssigner"),
        _not_for_ascend,
    ),
}
