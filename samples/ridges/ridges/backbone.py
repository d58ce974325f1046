from mmdet.models.builder import BACKBONES
from torch import nn

from .trail import trail


@BACKBONES.register_module()
class RidgeNet(nn.Module):

    def __init__(self, width, decay):
        super().__init__()
        self.decay = decay
        self.fine = nn.Conv2d(3, width, 8, stride=8)
        self.coarse = nn.Conv2d(width, width, 2, stride=2)

    def forward(self, image):
        fine = self.fine(image).tanh()
        if self.decay is not None:
            fine = trail(fine, self.decay)
        return fine, self.coarse(fine)
