from mmdet.utils import MODELS


def build_detector(cfg, train_cfg=None, test_cfg=None):
    return MODELS.build(cfg, train_cfg=train_cfg, test_cfg=test_cfg)
