from mmcv.cnn import ConvModule
from mmcv.runner import BaseModule

from .builder import MODELS


@MODELS.register_module
class Stem(BaseModule):

    def __init__(self, channels, init_cfg=None):
        super().__init__(init_cfg)
        self.frozen = ConvModule(3, channels, 3, stride=2, padding=1)
        self.frozen.requires_grad_(False)
        self.body = ConvModule(
            channels, channels, 4, stride=4, norm_cfg=dict(type='BN'))

    def forward(self, img):
        return self.body(self.frozen(img))
