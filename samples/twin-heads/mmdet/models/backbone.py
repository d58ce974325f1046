from mmcv.cnn.weight_init import kaiming_init
from torch import nn

from mmdet.utils import MODELS


@MODELS.register_module
class SmallNet(nn.Sequential):
    def __init__(self, channels):
        super(SmallNet, self).__init__(nn.Conv2d(3, channels, 5, 4, 2), nn.ReLU())
        kaiming_init(self[0])
