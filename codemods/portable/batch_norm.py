"""The steps of mmcv's synchronised batch norm, on (batch, channels, pixels)."""

from torch import Tensor

__all__ = [
    "sync_bn_backward_data",
    "sync_bn_backward_param",
    "sync_bn_forward_mean",
    "sync_bn_forward_output",
    "sync_bn_forward_var",
]

ALL_BUT_CHANNELS = (0, 2)


def sync_bn_forward_mean(features: Tensor, mean: Tensor) -> None:
    mean.copy_(features.float().mean(ALL_BUT_CHANNELS))


def sync_bn_forward_var(features: Tensor, mean: Tensor, var: Tensor) -> None:
    var.copy_((features - mean[:, None]).square_().mean(ALL_BUT_CHANNELS))


def sync_bn_forward_output(
    features: Tensor,
    mean: Tensor,
    var: Tensor,
    weight: Tensor,
    bias: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    norm: Tensor,
    std: Tensor,
    output: Tensor,
    eps: float,
    momentum: Tensor,
    group_size: int,
) -> None:
    std.copy_((var + eps).sqrt())
    norm.copy_(features).sub_(mean[:, None]).div_(std[:, None])
    output.copy_(norm * weight[:, None] + bias[:, None])
    count = features.size(0) * features.size(2) * group_size
    running_mean += momentum * (mean - running_mean)
    running_var += momentum * ((var * count / (count - 1) if count > 1 else var) - running_var)


def sync_bn_backward_param(
    grad_output: Tensor, norm: Tensor, grad_weight: Tensor, grad_bias: Tensor
) -> None:
    grad_weight.copy_((grad_output * norm).sum(ALL_BUT_CHANNELS))
    grad_bias.copy_(grad_output.float().sum(ALL_BUT_CHANNELS))


def sync_bn_backward_data(
    grad_output: Tensor,
    weight: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    norm: Tensor,
    std: Tensor,
    grad_features: Tensor,
) -> None:
    shared = (grad_weight[:, None] * norm + grad_bias[:, None]) / (norm.size(0) * norm.size(2))
    grad_features.copy_((grad_output - shared) * (weight / std)[:, None])
