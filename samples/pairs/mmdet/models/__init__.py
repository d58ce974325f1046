from mmcv.runner import obj_from_dict

from . import detectors


def build_detector(cfg, train_cfg=None, test_cfg=None):
    return obj_from_dict(cfg, detectors, dict(train_cfg=train_cfg, test_cfg=test_cfg))
