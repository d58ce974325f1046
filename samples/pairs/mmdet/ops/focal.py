from torch.autograd import Function

from . import sigmoid_focal_loss_cuda


class SigmoidFocalLossFunction(Function):

    @staticmethod
    def forward(ctx, input, target, gamma=2.0, alpha=0.25):
        ctx.tensors, ctx.settings = (input, target), (input.size(1), gamma, alpha)
        return sigmoid_focal_loss_cuda.forward(*ctx.tensors, *ctx.settings)

    @staticmethod
    def backward(ctx, grad):
        result = sigmoid_focal_loss_cuda.backward(*ctx.tensors, grad, *ctx.settings)
        return result, None, None, None


sigmoid_focal_loss = SigmoidFocalLossFunction.apply
