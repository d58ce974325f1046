from torch import nn
from torch.autograd import Function

from . import roi_align_cuda


class RoIAlignFunction(Function):
    @staticmethod
    def forward(ctx, features, rois, out_size, spatial_scale, sample_num=0):
        ctx.call = features.shape, rois, out_size, out_size, spatial_scale, sample_num
        pooled = features.new_zeros(len(rois), features.size(1), out_size, out_size)
        roi_align_cuda.forward(features, *ctx.call[1:], pooled)
        return pooled

    @staticmethod
    def backward(ctx, grad):
        result = grad.new_zeros(ctx.call[0])
        roi_align_cuda.backward(grad.contiguous(), *ctx.call[1:], result)
        return result, None, None, None, None


class RoIAlign(nn.Module):
    def __init__(self, out_size, spatial_scale):
        super(RoIAlign, self).__init__()
        self.settings = out_size, spatial_scale, 2

    def forward(self, features, rois):
        return RoIAlignFunction.apply(features, rois, *self.settings)
