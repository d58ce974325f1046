from torch import nn
from torch.autograd import Function

from . import deform_pool_cuda


class DeformRoIPoolingFunction(Function):
    @staticmethod
    def forward(
        ctx, data, rois, offset, spatial_scale, out_size, out_channels, no_trans,
        group_size=1, part_size=None, sample_per_part=4, trans_std=0.0,
    ):
        pooled = data.new_empty(len(rois), out_channels, out_size, out_size)
        ctx.tensors = data, rois, offset
        ctx.counts = pooled.clone()
        ctx.settings = (
            no_trans, spatial_scale, out_channels, group_size, out_size, part_size,
            sample_per_part, trans_std,
        )
        deform_pool_cuda.deform_psroi_pooling_cuda_forward(
            *ctx.tensors, pooled, ctx.counts, *ctx.settings
        )
        return pooled

    @staticmethod
    def backward(ctx, grad):
        for_data, for_offset = ctx.tensors[0] * 0, ctx.tensors[2] * 0
        deform_pool_cuda.deform_psroi_pooling_cuda_backward(
            grad, *ctx.tensors, ctx.counts, for_data, for_offset, *ctx.settings
        )
        return (for_data, None, for_offset) + (None,) * 8


deform_roi_pooling = DeformRoIPoolingFunction.apply


class OffsetPool(nn.Module):
    """The authors' own layer: pools each box again, moved by a learned offset."""

    def __init__(self, channels, out_size, spatial_scale):
        super(OffsetPool, self).__init__()
        self.size, self.scale = out_size, spatial_scale
        self.offset = nn.Linear(channels * out_size ** 2, 2)

    def forward(self, features, rois, pooled):
        offset = self.offset(pooled)[:, :, None, None].repeat(1, 1, self.size, self.size)
        return deform_roi_pooling(
            features, rois, offset, self.scale, self.size, features.size(1), False,
            1, self.size, 4, 0.1,
        )
