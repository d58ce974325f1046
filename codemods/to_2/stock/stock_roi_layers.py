"""The pooling layers, which moved to mmcv."""

from typing import Any

from codemods.to_2.stock.signs import StockCodemod, kind_of, model_of
from migrate.api import Config, Context, Example, Safety, rename, typed_dicts

DEFORMABLE = {
    "DeformRoIPoolingPack": "DeformRoIPoolPack",
    "ModulatedDeformRoIPoolingPack": "ModulatedDeformRoIPoolPack",
}
#: Options that mmcv's deformable pooling lacks, with the value that it has built in.
FIXED = {"no_trans": False, "group_size": 1, "num_offset_fcs": 3, "num_mask_fcs": 2}


class RoiLayers(StockCodemod):
    """Spell RoI layers as mmcv does.

    mmcv's deformable pooling takes the old weights but samples at other points, which is a finding.
    """

    id = "stock-roi-layers"
    version = "2.3"
    examples = (
        Example(
            path="configs/faster.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    roi_head=dict(
                        bbox_roi_extractor=dict(
                            type='SingleRoIExtractor',
                            roi_layer=dict(type='RoIAlign', out_size=7, sample_num=2))))
            """,
            after="""
                model = dict(
                    type='FasterRCNN',
                    roi_head=dict(
                        bbox_roi_extractor=dict(
                            type='SingleRoIExtractor',
                            roi_layer=dict(type='RoIAlign', output_size=7, sampling_ratio=2))))
            """,
        ),
        Example(
            path="configs/rotated.py",
            before="""
                model = dict(
                    type='FasterRCNN',
                    roi_head=dict(
                        bbox_roi_extractor=dict(
                            type='SingleRoIExtractor',
                            roi_layer=dict(type='OurOwnAlign', out_size=7))))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for extractor in typed_dicts(model_of(config)):
            layer = extractor.get("roi_layer")
            if kind_of(layer) in ("RoIAlign", "RoIPool"):
                rename(layer, "out_size", "output_size")
                rename(layer, "sample_num", "sampling_ratio")
                if layer["type"] == "RoIPool":
                    layer.pop("use_torchvision", None)
            elif kind_of(layer) in DEFORMABLE:
                _convert_deformable(layer, config)


def _convert_deformable(layer: dict[str, Any], config: Config) -> None:
    fixed = {**FIXED, "part_size": layer.get("out_size")}
    if lost := [key for key, value in fixed.items() if layer.get(key) not in (None, value)]:
        message = f"mmcv's deformable pooling has no `{lost[0]}`, so this layer is left as it is"
        config.report(Safety.MANUAL, layer, message, "choose another RoI layer, and retrain")
        return
    config.report(
        Safety.REVIEW,
        layer,
        "mmcv's deformable pooling does not round boxes and samples at other points than this one",
        "evaluate old weights before relying on them, and fine-tune if they have lost accuracy",
    )
    for key in fixed:
        layer.pop(key, None)
    layer["type"] = DEFORMABLE[layer["type"]]
    rename(layer, "out_size", "output_size")
    rename(layer, "out_channels", "output_channels")
    if not rename(layer, "trans_std", "gamma"):
        layer["gamma"] = 0.0
    if not rename(layer, "sample_per_part", "sampling_ratio"):
        layer["sampling_ratio"] = 4
