from typing import Any

from codemods.to_3.config_helpers import (
    ON_STOCK_MMDET,
    drop,
    imply,
    insert_after,
    is_old,
    native_model,
    picked,
)
from codemods.to_3.models import transformers
from codemods.to_3.models.transformers import convert_encoding, convert_stack
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, origin_of, rename

Part = dict[str, Any]


class RestructuredModels(ConfigCodemod):
    """Rebuild DETR, Deformable DETR, MaskFormer, Mask2Former and YOLACT in their 3.x structure.

    The networks are the same, but their parameters have other names, as do those of the
    stand-alone RPN. Old checkpoints therefore need `migrate checkpoint`.
    """

    id = "restructured-models"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/yolact.py",
            before="""
                model = dict(
                    type='YOLACT',
                    mask_head=dict(type='YOLACTProtonet'),
                    segm_head=dict(type='YOLACTSegmHead', loss_segm=dict(type='MSELoss')),
                    test_cfg=dict(top_k=200))
            """,
            after="""
                model = dict(
                    type='YOLACT',
                    mask_head=dict(type='YOLACTProtonet', loss_segm=dict(type='MSELoss')),
                    test_cfg=dict(top_k=200, mask_thr=0.5, mask_thr_binary=0.5))
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path="configs/new.py",
            before="model = dict(type='DETR', num_queries=100, bbox_head=dict(type='DETRHead'))\n",
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = native_model(config)
        kind = model.get("type")
        if kind in ("DETR", "DeformableDETR") and config.find(
            "model.bbox_head.transformer.decoder"
        ):
            _detr(config, model, model["bbox_head"])
        elif model and config.has("model.panoptic_head.transformer_decoder.transformerlayers"):
            _mask_former(config, model["panoptic_head"])
        elif kind == "YOLACT" and "segm_head" in model:
            _yolact(model)
        else:
            if kind == "RPN" and is_old(config):
                _rpn(config, kind)
            return
        config.report(
            Safety.REVIEW,
            _in_own_file(config, kind),
            f"3.x gives some parameters of this {kind} other names, and 2.x checkpoints would "
            "load without them",
            "convert each checkpoint with `migrate checkpoint`",
        )
        rules = config.find("optimizer.paramwise_cfg.custom_keys") or {}
        for name in rules:
            if "DETR" in str(kind) and any(word in name for word in ("bbox_head", "transformer")):
                message = f"the transformer left `bbox_head`, so `{name}` matches other parameters"
                config.report(Safety.REVIEW, name, message, "use `encoder` and `decoder`")


def _in_own_file(config: Config, value: Any) -> Any:
    """Checkpoints belong to one config each, so each is named, rather than their shared base."""
    origin = origin_of(value)
    return value if origin and origin.source.path == config.path else None


def _detr(config: Config, model: Part, head: Part) -> None:
    transformer = head.pop("transformer")
    convert_stack(config, transformer.get("encoder"), transformers.ENCODER)
    convert_stack(config, transformer["decoder"], transformers.DECODER)
    width = transformer["decoder"].get("layer_cfg", {}).get("ffn_cfg", {}).get("embed_dims", 256)
    head.setdefault("positional_encoding", dict(num_feats=128, normalize=True))
    convert_encoding(config, head)
    settings = dict(num_queries=head.pop("num_query", 100))
    channels = head.pop("in_channels", 2048)
    if model["type"] == "DeformableDETR":
        settings |= picked(head, "with_box_refine", "as_two_stage")
        settings |= picked(transformer, "num_feature_levels")
        drop(head, "with_box_refine", "as_two_stage")
        imply(model, with_box_refine=False, as_two_stage=False)
        transformer["decoder"]["post_norm_cfg"] = None
        if settings.get("as_two_stage"):  # the proposals were the queries
            settings["num_queries"] = transformer.get("two_stage_num_proposals", 300)
    else:
        _project_inputs(config, model, channels, width)
    if width != 256:
        head["embed_dims"] = width
    for name, value in reversed(settings.items()):
        insert_after(model, "type", name, value)
    parts = picked(transformer, "encoder", "decoder")
    parts["positional_encoding"] = head.pop("positional_encoding")
    for name, value in reversed(parts.items()):
        insert_after(model, "neck", name, value)


def _project_inputs(config: Config, model: Part, channels: Any, width: Any) -> None:
    """The head's first convolution became a neck."""
    if model.get("neck") or len(config.find("model.backbone.out_indices", [0])) != 1:
        config.report(
            Safety.MANUAL,
            model["bbox_head"],
            "the head's input projection is now the neck, which must get a single feature map",
            "end `neck` with a 1x1 `ChannelMapper` over the last feature map",
        )
    neck = dict(
        type="ChannelMapper",
        in_channels=[channels],
        kernel_size=1,
        out_channels=width,
        act_cfg=None,
        norm_cfg=None,
        num_outs=1,
    )
    insert_after(model, "backbone", "neck", model.get("neck") or neck)


def _mask_former(config: Config, head: Part) -> None:
    second = head.get("type") == "Mask2FormerHead"
    order = transformers.CROSS_FIRST_DECODER if second else transformers.DECODER
    convert_stack(config, head["transformer_decoder"], order)
    convert_encoding(config, head)
    pixels = head.get("pixel_decoder") or {}
    convert_stack(config, pixels.get("encoder"), transformers.ENCODER)
    convert_encoding(config, pixels)


def _yolact(model: Part) -> None:
    segmentation = model.pop("segm_head")
    model.setdefault("mask_head", {}).update(picked(segmentation, "loss_segm"))
    if isinstance(settings := model.get("test_cfg"), dict):
        for name in ("mask_thr", "mask_thr_binary"):
            settings.setdefault(name, 0.5)  # 2.x had it in the code


def _rpn(config: Config, kind: str) -> None:
    rules = config.find("optimizer.paramwise_cfg.custom_keys") or {}
    for name in [name for name in rules if "rpn_head" in name]:
        rename(rules, name, name.replace("rpn_head", "bbox_head"))
    config.report(
        Safety.REVIEW,
        _in_own_file(config, kind),
        "3.x names the parameters of a stand-alone RPN `bbox_head.*`, no longer `rpn_head.*`",
        "nothing for loading, which renames them; update code that reads them by name",
    )
