"""The methods through which mmdet calls each kind of part, and what their parameters mean."""

from dataclasses import dataclass
from enum import Enum


class Obstacle(Exception):
    """Why a file cannot be rewritten."""


class Kind(Enum):
    DENSE = "dense head"
    DENSE_MASK = "dense mask head"
    ROI = "RoI head"
    BOX = "box head"
    MASK = "mask head"
    DETECTOR = "detector"
    ASSIGNER = "assigner"
    SAMPLER = "sampler"
    PLAIN = "part that is called as before"


class Level(Enum):
    """In which form 3.x hands a method the annotations."""

    SAMPLES = "data samples"
    BATCH = "a list of instances, one for each image"
    IMAGE = "the instances of one image"
    NONE = "not at all"


class Role(Enum):
    """The values of the first three are their fields in `InstanceData`."""

    BOXES = "bboxes"
    LABELS = "labels"
    MASKS = "masks"
    IGNORED = "ignored"
    METAS = "metas"
    SHAPE = "img_shape"
    SCALE = "scale_factor"
    CHANNELS = "label_channels"
    PROPOSALS = "proposals"
    # Those of 3.x.
    INSTANCES = "instances"
    IGNORED_INSTANCES = "ignored instances"
    SAMPLES = "samples"
    RPN_RESULTS = "RPN results"


FIELDS = (Role.BOXES, Role.LABELS, Role.MASKS)
NAMES = {
    (Role.INSTANCES, True): "batch_gt_instances",
    (Role.INSTANCES, False): "gt_instances",
    (Role.IGNORED_INSTANCES, True): "batch_gt_instances_ignore",
    (Role.IGNORED_INSTANCES, False): "gt_instances_ignore",
    (Role.METAS, True): "batch_img_metas",
    (Role.METAS, False): "img_meta",
    (Role.SAMPLES, True): "batch_data_samples",
    (Role.RPN_RESULTS, True): "rpn_results_list",
}
"""By role, and by whether it is for a whole batch."""
_NAMED = {
    **{name: role for (role, _), name in NAMES.items()},
    "img_metas": Role.METAS,
    "label_channels": Role.CHANNELS,
    "proposal_list": Role.PROPOSALS,
}
_WORDS = {
    **dict.fromkeys(("bbox", "bboxes", "box", "boxes"), Role.BOXES),
    **dict.fromkeys(("label", "labels"), Role.LABELS),
    **dict.fromkeys(("mask", "masks"), Role.MASKS),
}


def role_of(name: str) -> Role | None:
    """By mmdet's way of naming. A parameter that is named otherwise is known by its place."""
    words = set(name.split("_")) - {"list", "raw", "batch", ""}
    if name in _NAMED or "gt" not in words:
        return _NAMED.get(name)
    roles = [_WORDS.get(word) for word in words - {"gt", "ignore"}]
    if len(roles) != 1:
        return None
    if "ignore" in words:
        return Role.IGNORED if roles[0] is Role.BOXES else None
    return roles[0]


@dataclass(frozen=True)
class Method:
    name: str
    """In 3.x."""
    level: Level | None = None
    """None if only its name changes."""
    keywords: str = ""
    """The names of its other parameters, where 3.x passes them by name."""


_SINGLE = Method("_predict_by_feat_single", Level.IMAGE)
_TARGET = Method("_get_targets_single", Level.IMAGE)
_ENTRIES = {
    "forward_train": Method("loss", Level.SAMPLES),
    "simple_test": Method("predict", Level.SAMPLES),
}
_DENSE = {
    **_ENTRIES,
    "simple_test_rpn": Method("predict", Level.SAMPLES),
    "simple_test_bboxes": Method("predict", Level.SAMPLES),
    "loss": Method("loss_by_feat", Level.BATCH),
    "loss_single": Method("loss_by_feat_single"),
    "get_anchors": Method("get_anchors", Level.BATCH),
    "get_label_assignment": Method("get_label_assignment", Level.BATCH),
    "get_targets": Method("get_targets", Level.BATCH),
    "get_target": Method("get_targets", Level.BATCH),
    "_get_targets_single": _TARGET,
    "_get_target_single": _TARGET,
    "_point_target_single": _TARGET,
    "get_bboxes": Method("predict_by_feat", Level.BATCH),
    "get_results": Method("predict_by_feat", Level.BATCH),
    "_get_bboxes_single": _SINGLE,
    "_get_results_single": _SINGLE,
    "decode_heatmap": Method("_decode_heatmap"),
}
METHODS: dict[Kind, dict[str, Method]] = {
    Kind.DENSE: _DENSE,
    Kind.DENSE_MASK: _DENSE,
    Kind.DETECTOR: _ENTRIES,
    Kind.ROI: {
        **_ENTRIES,
        "_bbox_forward_train": Method("bbox_loss", Level.NONE),
        "_mask_forward_train": Method("mask_loss", Level.BATCH),
    },
    Kind.BOX: {
        "get_targets": Method("get_targets", Level.NONE),
        "_get_target_single": Method("_get_targets_single"),
        "get_bboxes": Method(
            "_predict_by_feat_single", Level.IMAGE, "roi cls_score bbox_pred rescale rcnn_test_cfg"
        ),
    },
    Kind.MASK: {
        "get_targets": Method("get_targets", Level.BATCH, "sampling_results rcnn_train_cfg")
    },
    Kind.ASSIGNER: {"assign": Method("assign", Level.IMAGE)},
    Kind.SAMPLER: {"sample": Method("sample", Level.IMAGE)},
    Kind.PLAIN: {},
}
#: For a part that holds others: the kind that each of its attributes has.
HELD = {
    Kind.DETECTOR: {"bbox_head": Kind.DENSE, "rpn_head": Kind.DENSE, "roi_head": Kind.ROI},
    Kind.ROI: {"bbox_head": Kind.BOX, "mask_head": Kind.MASK},
}
#: The stock class at the root of each kind; the first that a class descends from decides.
ROOTS = {
    "BaseDenseHead": Kind.DENSE,
    "BaseMaskHead": Kind.DENSE_MASK,
    "BaseRoIHead": Kind.ROI,
    "BBoxHead": Kind.BOX,
    "SABLHead": Kind.BOX,
    "FCNMaskHead": Kind.MASK,
    "BaseDetector": Kind.DETECTOR,
    "BaseAssigner": Kind.ASSIGNER,
    "BaseSampler": Kind.SAMPLER,
}
#: For a class without such a parent: the kind that its place in a config gives it.
PLACES = {
    "roi_head.bbox_head": Kind.BOX,
    "roi_head.mask_head": Kind.MASK,
    "roi_head.semantic_head": Kind.PLAIN,
    "roi_head.glbctx_head": Kind.PLAIN,
    "roi_head.feat_relay_head": Kind.PLAIN,
}
#: 3.3's hand their costs instances; an assigner of the project's goes on handing them tensors.
CALLING_COSTS = ("HungarianAssigner", "MaskHungarianAssigner")
