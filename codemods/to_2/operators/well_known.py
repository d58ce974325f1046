"""The kernels that many projects have copied, and what replaces each."""

from dataclasses import dataclass

from migrate.api import Context


@dataclass(frozen=True)
class Operator:
    id: str
    """Its key in kernel_prints.json."""
    title: str
    functions: tuple[str, ...]
    """What its source binds."""
    replacement: str
    """A support module, or an object in one, that has the same functions."""
    cost: str
    """Beside the kernel; docs/operators.md says how it was measured."""
    runs_on_cpu: bool = True
    keeps_kernel: bool = False
    """Whether the kernel is still used on a GPU once it is built, since mmcv has none like it."""
    twin: str | None = None
    """The pure-torch function that its copies tend to come with."""

    @property
    def module(self) -> str:
        return self.replacement.partition(".")[0]

    def place(self, context: Context) -> str | None:
        """The project's copy of the replacement, in a fork's or a plugin's support folder."""
        return next(iter(context.matching(f"*compat/{self.module}.py")), None)


def _both(name: str) -> tuple[str, str]:
    return f"{name}_forward", f"{name}_backward"


def _on_cpu(time: float) -> str:
    return f"on the CPU it takes {time:g} times as long"


_NOT_TIMED = "not timed against the kernel, which needs a GPU"
OPERATORS = (
    Operator(
        "attention",
        "multi-scale deformable attention",
        _both("ms_deform_attn"),
        "deformable_attention",
        f"its backward pass repeats the forward pass; {_NOT_TIMED}",
        runs_on_cpu=False,
        twin="ms_deform_attn_core_pytorch",
    ),
    Operator(
        "dcn_v3",
        "DCNv3",
        _both("dcnv3"),
        "dcn_v3",
        f"plain torch; {_NOT_TIMED}",
        runs_on_cpu=False,
        keeps_kernel=True,
        twin="dcnv3_core_pytorch",
    ),
    Operator(
        "pairwise",
        "the pairwise mask loss",
        _both("pairwise_nlog"),
        "pairwise_loss",
        f"plain torch; {_NOT_TIMED}",
        runs_on_cpu=False,
        keeps_kernel=True,
        twin="compute_pairwise_term",
    ),
    Operator("rotated_iou", "rotated IoU", ("box_iou_rotated",), "rotated", _on_cpu(1.1)),
    Operator("rotated_nms", "rotated NMS", ("nms_rotated",), "rotated", _on_cpu(1.7)),
    Operator("labelled_nms", "rotated NMS by label", ("ml_nms_rotated",), "rotated", _on_cpu(0.27)),
    Operator(
        "rotated_align", "rotated RoIAlign", _both("roi_align_rotated"), "rotated", _on_cpu(1.4)
    ),
    Operator(
        "rotating_filters",
        "active rotating filters",
        (*_both("arf"), *_both("rie")),
        "rotating_filters",
        _on_cpu(1.6),
    ),
    Operator("polygon_iou", "polygon IoU", ("iou_poly",), "polygons", _on_cpu(4.5)),
    Operator(
        "polygon_nms",
        "polygon NMS",
        ("poly_nms",),
        "polygons",
        f"plain Python; {_NOT_TIMED}",
        runs_on_cpu=False,
        keeps_kernel=True,
    ),
    *(
        Operator(
            f"{side}_pool",
            f"{side} corner pooling",
            ("forward", "backward"),
            f"corner_pools.{side}_pool",
            "plain torch",
        )
        for side in ("top", "bottom", "left", "right")
    ),
)
