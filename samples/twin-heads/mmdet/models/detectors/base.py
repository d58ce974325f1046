from torch import nn


class BaseDetector(nn.Module):
    def forward_train(self, img, img_metas, **kwargs):
        raise NotImplementedError

    def simple_test(self, img, img_metas, **kwargs):
        raise NotImplementedError

    def forward(self, img, img_metas, return_loss=True, **kwargs):
        if return_loss:
            return self.forward_train(img, img_metas, **kwargs)
        return self.simple_test(img[0], img_metas[0], **kwargs)
