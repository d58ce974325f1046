from packaging.version import Version

from codemods.mmdet.imports import CARRIED
from codemods.to_3.carry.package import carried_version
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape, rename, typed_dicts

_RPN = "model = dict(test_cfg=dict(rpn=dict({})))\n"
_NEW_RPN = _RPN.format("nms=dict(iou_threshold=0.7), max_per_img=9")


class CarriedSpellings(ConfigCodemod):
    """Spell a carried model's settings as its own release reads them.

    The hop to 2 writes them for 2.28. An RPN from before 2.10 reads `nms_thr` and `nms_post`.
    """

    id = "carried-spellings"
    version = "3.0"
    examples = (
        Example(
            _NEW_RPN,
            _RPN.format("nms_thr=0.7, nms_post=9, max_num=9"),
            path="configs/a.py",
            given={f"{CARRIED}/__init__.py": "__version__ = '2.6.0'\n"},
        ),
        Example(
            _NEW_RPN,
            path="configs/a.py",
            given={f"{CARRIED}/__init__.py": "__version__ = '2.20.0'\n"},
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        stated = context.once(carried_version)
        if not stated or not (context.project.shape is Shape.FORK or config.has("model.detector")):
            return
        release = Version(stated)
        for key in ("model.train_cfg.rpn_proposal", "model.test_cfg.rpn"):
            section = config.find(key)
            if release < Version("2.10") and config.has(f"{key}.nms.iou_threshold"):
                section["nms"] = section["nms"]["iou_threshold"]
                rename(section, "nms", "nms_thr")
                if rename(section, "max_per_img", "nms_post"):
                    section["max_num"] = section["nms_post"]
        for part in typed_dicts(config.get("model")):
            if part["type"] == "SSDNeck" and release < Version("2.14"):
                message = f"the carried mmdet {release} has SSD's extra layers in the backbone"
                config.report(Safety.MANUAL, part, message, "restore the old backbone and neck")
