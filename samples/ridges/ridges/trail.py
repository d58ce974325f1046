import trail_ext
from torch.autograd import Function


class Trail(Function):
    """Each pixel leaves a fading trail to its right."""

    @staticmethod
    def forward(ctx, features, decay):
        ctx.decay = decay
        return trail_ext.sweep(features.contiguous(), decay, False)

    @staticmethod
    def backward(ctx, gradient):
        return trail_ext.sweep(gradient.contiguous(), ctx.decay, True), None


trail = Trail.apply
