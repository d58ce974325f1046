"""What mmdet changed in its stock model parts between 2.3 and 2.28, with no setting to say so.

docs/configs.md says how these were found.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from packaging.version import Version

from migrate.api import Config

Settings = dict[str, Any]


@dataclass(frozen=True)
class ReleaseChange:
    release: str
    what: str
    types: tuple[str, ...]
    methods: tuple[str, ...]
    """A subclass that has one of these, in either series' spelling, does not run the change."""
    is_slight: bool = False
    """It bears on a few boxes, and not on what is learnt."""
    shows_in: Callable[[Settings, Config], bool] = lambda part, config: True
    definition: str | None = None
    """The class or function whose old copy `extract` takes along."""


def _has_class_weights(loss: Settings, config: Config) -> bool:
    return bool(loss.get("use_sigmoid")) and loss.get("class_weight") is not None


def _keeps_any_size(head: Settings, config: Config) -> bool:
    uses = ("train_cfg.rpn_proposal", "test_cfg.rpn")
    return any(config.find(f"model.{use}.min_bbox_size") == 0 for use in uses)


def _limits_candidates(head: Settings, config: Config) -> bool:
    return config.find("model.test_cfg.nms_pre") not in (None, -1)


_PREDICTING = ("get_bboxes", "_get_bboxes_single", "predict_by_feat", "_predict_by_feat_single")
_TOP_SCORE_HEADS = """AnchorHead AnchorFreeHead ATSSHead AutoAssignHead FCOSHead FoveaHead
FreeAnchorRetinaHead FSAFHead GFLHead LDHead NASFCOSHead PISARetinaHead PISASSDHead RepPointsHead
RetinaHead RetinaSepBNHead SABLRetinaHead SSDHead VFNetHead YOLOFHead"""

_CHANGES = (
    ReleaseChange(
        "2.4",
        "the `class_weight` of a sigmoid cross entropy weighs only the positives",
        ("CrossEntropyLoss",),
        ("forward",),
        shows_in=_has_class_weights,
    ),
    ReleaseChange(
        "2.9",
        "FCOS divides its losses by the positives averaged over all GPUs, and no longer adds the "
        "number of images to them",
        ("FCOSHead", "NASFCOSHead"),
        ("loss", "loss_by_feat"),
        definition="FCOSHead",
    ),
    ReleaseChange(
        "2.15",
        "the RPN drops proposals without area when `min_bbox_size` is 0",
        ("RPNHead",),
        _PREDICTING,
        is_slight=True,
        shows_in=_keeps_any_size,
    ),
    ReleaseChange(
        "2.16",
        "the CIoU loss ignores the aspect ratio up to an IoU of 0.5, and has other gradients",
        ("CIoULoss",),
        ("forward",),
        definition="ciou_loss",
    ),
    ReleaseChange(
        "2.18",
        "`nms_pre` counts scores, not positions",
        tuple(_TOP_SCORE_HEADS.split()),
        _PREDICTING,
        is_slight=True,
        shows_in=_limits_candidates,
    ),
    ReleaseChange(
        "2.24",
        "TOOD replaces a box that its offsets turn inside out by the one without offsets",
        ("TOODHead",),
        ("forward",),
        is_slight=True,
    ),
)
LAST_CHANGED = _CHANGES[-1].release


def changes_since(origin: Version) -> list[ReleaseChange]:
    """Slight ones only from a known 2.x release: `stock-differences` covers 1.x."""
    is_dated = origin.major == 2 and origin.minor > 0
    later = (one for one in _CHANGES if Version(one.release) > origin)
    return [one for one in later if is_dated or not one.is_slight]
