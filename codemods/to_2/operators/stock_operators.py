"""The operators that mmdet compiled itself until 2.2, and what replaces each."""

from dataclasses import dataclass

STOCK_MODULES = {
    "compiling_info",
    "soft_nms_cpu",
    "nms_cpu",
    *("cpu_nms", "gpu_nms", "cpu_soft_nms"),  # in Cython, until 0.6
    *(
        f"{name}_{ending}"
        for ending in ("cuda", "ext")
        for name in (
            *("nms", "roi_align", "roi_pool", "deform_conv", "deform_pool", "sigmoid_focal_loss"),
            *("masked_conv2d", "carafe", "carafe_naive", "affine_grid", "grid_sampler"),
            "corner_pool",
        )
    ),
}


@dataclass(frozen=True)
class StockFunction:
    """An autograd Function, known by its kernel and by what its `forward` takes."""

    kernel: str
    parameters: str
    replacement: str
    class_name: str | None = None
    """Only where kernel and parameters do not tell."""


_GEOMETRY = "stride padding dilation groups deformable_groups"
_POOLING = "out_size out_channels no_trans group_size part_size sample_per_part trans_std"
_CARAFE = "features masks kernel_size group_size scale_factor"
_ROIS = "features rois out_size spatial_scale"
STOCK_FUNCTIONS = (
    StockFunction("roi_align", f"{_ROIS} sample_num", "legacy_roi_align"),
    StockFunction("roi_align", f"{_ROIS} sample_num aligned", "roi_align"),
    StockFunction("roi_pool", _ROIS, "roi_pool"),
    StockFunction("deform_conv", f"input offset weight {_GEOMETRY} im2col_step", "deform_conv"),
    StockFunction(
        "deform_conv", f"input offset mask weight bias {_GEOMETRY}", "modulated_deform_conv"
    ),
    StockFunction(
        "deform_pool", f"data rois offset spatial_scale {_POOLING}", "deform_roi_pooling"
    ),
    StockFunction("sigmoid_focal_loss", "input target gamma alpha", "legacy_focal_loss"),
    StockFunction("masked_conv2d", "features mask weight bias padding stride", "masked_conv2d"),
    StockFunction("carafe", _CARAFE, "carafe"),
    StockFunction("carafe_naive", _CARAFE, "carafe"),
    StockFunction("affine_grid", "theta size align_corners", "torch.nn.functional.affine_grid"),
    StockFunction(
        "grid_sampler", "input grid mode_enum padding_mode_enum align_corners", "torch.grid_sampler"
    ),
    *(
        StockFunction("corner_pool", "input", f"{side.lower()}_pool", f"{side}PoolFunction")
        for side in ("Top", "Bottom", "Left", "Right")
    ),
)
# Kernel functions that Python calls directly, by module and name.
STOCK_CALLS = {
    **{(module, "nms"): "nms" for module in ("nms_cpu", "nms_cuda", "nms_ext")},
    **{(module, "soft_nms"): "soft_nms" for module in ("nms_cpu", "nms_ext")},
    **{(name, name): "nms_arrays" for name in ("cpu_nms", "gpu_nms")},
    **{(name, name): "soft_nms_arrays" for name in ("soft_nms_cpu", "cpu_soft_nms")},
    ("nms_ext", "nms_match"): "mmcv.ops.nms_match",
    ("compiling_info", "get_compiler_version"): "mmcv.ops.get_compiler_version",
    ("compiling_info", "get_compiling_cuda_version"): "mmcv.ops.get_compiling_cuda_version",
}
