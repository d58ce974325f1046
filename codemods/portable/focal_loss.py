"""Sigmoid focal loss. A target past the last column is background."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

__all__ = ["sigmoid_focal_loss_backward", "sigmoid_focal_loss_forward"]


def sigmoid_focal_loss_forward(
    logits: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    margin, share = _margin_and_share(logits, target, weight, alpha)
    output.copy_(torch.sigmoid(-margin).pow_(gamma).mul_(logsigmoid(margin)).mul_(share).neg_())


def sigmoid_focal_loss_backward(
    logits: Tensor, target: Tensor, weight: Tensor, grad_input: Tensor, gamma: float, alpha: float
) -> None:
    margin, share = _margin_and_share(logits, target, weight, alpha)
    doubt = torch.sigmoid(-margin)
    slope = logsigmoid(margin).mul_(margin.sigmoid_()).mul_(gamma).sub_(doubt)
    slope.mul_(doubt.pow_(gamma)).mul_(share)
    grad_input.copy_(torch.where(_is_target(logits, target), slope, -slope))


def _margin_and_share(
    logits: Tensor, target: Tensor, weight: Tensor, alpha: float
) -> tuple[Tensor, Tensor]:
    """The logit in favour of the right answer, and the weight of its loss."""
    logits = logits.to(torch.promote_types(logits.dtype, torch.float))
    positive = _is_target(logits, target)
    share = torch.full_like(logits, 1 - alpha).masked_fill_(positive, alpha)
    if weight.numel():
        share *= weight[target, None]
    return torch.where(positive, logits, -logits), share


def _is_target(logits: Tensor, target: Tensor) -> Tensor:
    return target[:, None] == torch.arange(logits.size(1), device=logits.device)
