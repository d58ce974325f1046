"""ResNet's optional blocks."""

from typing import Any

from codemods.to_2.stock.geometry import gather
from codemods.to_2.stock.signs import StockCodemod, kind_of, model_of
from migrate.api import Config, Context, Example, Safety, rename, typed_dicts

RESNETS = ("ResNet", "ResNeXt", "ResLayer")
BLOCKS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
RENAMED_WEIGHTS = {
    "open-mmlab://resnet50_caffe": "open-mmlab://detectron/resnet50_caffe",
    "open-mmlab://resnet101_caffe": "open-mmlab://detectron/resnet101_caffe",
}


class Backbones(StockCodemod):
    """Name ResNet's deformable convolutions, and list its context and attention blocks as plugins.

    Also follows the renaming of pretrained weights, to the same files.
    """

    id = "stock-backbones"
    examples = (
        Example(
            path="configs/gcnet.py",
            before="""
                model = dict(
                    type='MaskRCNN',
                    pretrained='modelzoo://resnet50',
                    backbone=dict(
                        type='ResNet',
                        depth=50,
                        dcn=dict(modulated=True, deformable_groups=1),
                        gcb=dict(ratio=1. / 16),
                        stage_with_gcb=(False, True, True, True)))
            """,
            after="""
                model = dict(
                    type='MaskRCNN',
                    pretrained='torchvision://resnet50',
                    backbone=dict(
                        type='ResNet',
                        depth=50,
                        dcn=dict(type='DCNv2', deform_groups=1),
                        plugins=[
                            dict(
                                cfg=dict(type='ContextBlock', ratio=1. / 16),
                                stages=(False, True, True, True),
                                position='after_conv3')
                        ]))
            """,
        ),
        Example(
            path="configs/plain.py",
            before="""
                model = dict(
                    type='MaskRCNN',
                    pretrained='torchvision://resnet50',
                    backbone=dict(type='ResNet', depth=50, dcn=dict(type='DCN', deform_groups=1)))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = model_of(config)
        if isinstance(source := model.get("pretrained"), str):
            new = RENAMED_WEIGHTS.get(source, source).replace("modelzoo://", "torchvision://")
            if new != source:
                model["pretrained"] = new
        for part in typed_dicts(model):
            if kind_of(part) in RESNETS:
                _convert_deformable(part, config)
                _convert_plugins(part, config)


def _convert_deformable(resnet: dict[str, Any], config: Config) -> None:
    dcn = resnet.get("dcn")
    if not isinstance(dcn, dict):
        return
    if "type" not in dcn:
        # Before 1.0, ResNeXt's deformable layers had their own `groups`, by default 1.
        if dcn.get("groups", 1) != resnet.get("groups", 1):
            config.report(
                Safety.MANUAL,
                dcn,
                "deformable layers now take the backbone's `groups`, so old weights will not fit",
                "retrain, or migrate the config inside its mmdet 1.x tree",
            )
        kind = "DCNv2" if dcn.get("modulated") else "DCN"
        rename(dcn, "modulated", "type")
        dcn["type"] = kind
    dcn.pop("groups", None)
    rename(dcn, "deformable_groups", "deform_groups")


def _convert_plugins(resnet: dict[str, Any], config: Config) -> None:
    plugins = []
    attention, blocks = resnet.get("gen_attention"), resnet.get("stage_with_gen_attention") or ()
    if attention is not None and any(blocks):
        sizes = BLOCKS.get(resnet.get("depth", 0), ())
        if any(
            found and set(range(size)) - set(found)
            for found, size in zip(blocks, sizes, strict=False)
        ):
            config.report(
                Safety.MANUAL,
                "model.backbone.stage_with_gen_attention",
                "attention can no longer be given to only some blocks of a stage",
                "use `plugins` for whole stages and retrain, or migrate the config inside its tree",
            )
            return
        block = {"type": "GeneralizedAttention", **attention}
        stages = tuple(map(bool, blocks))[: resnet.get("num_stages", 4)]
        plugins.append({"cfg": block, "stages": stages, "position": "after_conv2"})
    context, stages = resnet.get("gcb"), resnet.get("stage_with_gcb") or ()
    if context is not None and any(stages):
        block = {"type": "ContextBlock", **context}
        plugins.append({"cfg": block, "stages": stages, "position": "after_conv3"})
    old = ("gen_attention", "stage_with_gen_attention", "gcb", "stage_with_gcb")
    if plugins:
        gather(resnet, "plugins", {}, {key: key for key in old})
        resnet["plugins"] = plugins
    for key in old:
        resnet.pop(key, None)
