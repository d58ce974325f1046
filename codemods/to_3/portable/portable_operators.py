import ast

from codemods.mmdet.imports import imports_from
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety

# The names in mmcv.ops that need a kernel which the portable operators lack.
_NAMES = """
    BezierAlign bezier_align BorderAlign border_align CARAFENaive carafe_naive Correlation
    DynamicScatter dynamic_scatter FusedBiasLeakyReLU fused_bias_leakyrelu PSAMask PrRoIPool
    prroi_pool RiRoIAlignRotated riroi_align_rotated RoIAwarePool3d RoIPointPool3d SoftmaxFocalLoss
    softmax_focal_loss TINShift tin_shift Voxelization voxelization QueryAndGroup
    PointsSampler SparseConv2d SparseConv3d SparseConvTranspose2d SparseConvTranspose3d
    SparseInverseConv2d SparseInverseConv3d SparseMaxPool2d SparseMaxPool3d SubMConv2d SubMConv3d
    active_rotated_filter assign_score_withk ball_query box_iou_quadri boxes_iou3d boxes_iou_bev
    boxes_overlap_bev chamfer_distance contour_expand convex_giou convex_iou diff_iou_rotated_2d
    diff_iou_rotated_3d furthest_point_sample furthest_point_sample_with_dist gather_points
    grouping_operation knn min_area_polygons nms3d nms3d_normal nms_normal_bev nms_quadri
    pixel_group points_in_boxes_all points_in_boxes_cpu points_in_boxes_part points_in_polygons
    rotated_feature_align three_interpolate three_nn nms_bev
"""
UNAVAILABLE = frozenset(_NAMES.split())


class PortableOperators(OwnCodeCodemod):
    """With `--stack portable`, name each use of an operator that needs a compiled mmcv.

    Importing one works. Calling it raises an error that names its kernel.
    """

    id = "portable-operators"
    version = "3.0"
    safety = Safety.REVIEW
    triggers = ("mmcv",)
    examples = (
        Example(
            "from mmcv import ops\n\noverlaps = ops.convex_iou(points, polygons)\n",
            stack="portable",
            findings=(Safety.REVIEW,),
        ),
        Example("from mmcv.ops import nms\n\nkept = nms(boxes, scores, 0.5)\n", stack="portable"),
        Example("from mmcv.ops import convex_iou\n\noverlaps = convex_iou(points, polygons)\n"),
    )

    def run(self, context: Context) -> None:
        if context.stack == "portable":
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        uses: list[ast.expr] = [*file.nodes(ast.Name), *file.nodes(ast.Attribute)]
        for use in uses if imports_from(file, "mmcv") else ():
            module, _, name = (file.qualified(use) or "").rpartition(".")
            if name in UNAVAILABLE and f"{module}.".startswith("mmcv.ops."):
                message = f"{name} is not among the portable operators, and fails when it is called"
                fix = "if your models use it, migrate with --stack official or onedl"
                context.report(Safety.REVIEW, file.path, use, message, fix)
