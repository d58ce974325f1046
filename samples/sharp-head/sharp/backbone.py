from mmdet.models import BACKBONES
from torch import nn


@BACKBONES.register_module()
class PatchNet(nn.Module):

    def __init__(self, width):
        super().__init__()
        self.fine = nn.Conv2d(3, width, 8, stride=8)
        self.coarse = nn.Conv2d(width, width, 2, stride=2)

    def forward(self, x):
        fine = self.fine(x).relu()
        return fine, self.coarse(fine).relu()
