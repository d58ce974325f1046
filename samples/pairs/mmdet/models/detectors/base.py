import torch.nn as nn


class BaseDetector(nn.Module):

    def forward_train(self, img, img_meta, **kwargs):
        raise NotImplementedError

    def forward(self, img, img_meta, return_loss=True, **kwargs):
        if not return_loss:
            return self.simple_test(img[0], img_meta[0], **kwargs)
        return self.forward_train(img, img_meta, **kwargs)
