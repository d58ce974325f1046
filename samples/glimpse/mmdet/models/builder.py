from mmcv.cnn import MODELS as MMCV_MODELS
from mmcv.utils import Registry

MODELS = Registry('models', parent=MMCV_MODELS)


def build_detector(cfg, train_cfg=None, test_cfg=None):
    assert cfg.get('train_cfg') is None or train_cfg is None
    assert cfg.get('test_cfg') is None or test_cfg is None
    return MODELS.build(
        cfg, default_args=dict(train_cfg=train_cfg, test_cfg=test_cfg))
