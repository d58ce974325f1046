"""The stock classes of mmdet 1.x."""

from functools import cache
from pathlib import Path

ANCHOR_HEADS = (
    "AnchorHead",
    "RPNHead",
    "RetinaHead",
    "RetinaSepBNHead",
    "FreeAnchorRetinaHead",
    "ATSSHead",
)
GUIDED_HEADS = ("GuidedAnchorHead", "GARPNHead", "GARetinaHead")
ANCHOR_FREE_HEADS = ("FCOSHead", "FoveaHead", "RepPointsHead")
RPN_HEADS = ("RPNHead", "GARPNHead")
DENSE_HEADS = (*ANCHOR_HEADS, *GUIDED_HEADS, *ANCHOR_FREE_HEADS, "SSDHead")

#: For each two-stage detector, the class that now holds its second stage.
ROI_HEADS = {
    "TwoStageDetector": "StandardRoIHead",
    "FastRCNN": "StandardRoIHead",
    "FasterRCNN": "StandardRoIHead",
    "MaskRCNN": "StandardRoIHead",
    "CascadeRCNN": "CascadeRoIHead",
    "HybridTaskCascade": "HybridTaskCascadeRoIHead",
    "DoubleHeadRCNN": "DoubleHeadRoIHead",
    "GridRCNN": "GridRoIHead",
    "MaskScoringRCNN": "MaskScoringRoIHead",
}


@cache
def stock_arguments() -> dict[str, frozenset[str]]:
    """The arguments of each class, by its name."""
    text = Path(__file__).with_name("classes.txt").read_text().replace("\n    ", " ")
    entries = (line.split(":") for line in text.splitlines() if not line.startswith("#"))
    return {name: frozenset(arguments.split()) for name, arguments in entries}
