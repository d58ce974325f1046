"""CornerNet's four pooling kernels in plain torch."""

from typing import List

import torch
from torch import Tensor


class CornerPool:
    """The running maximum along an axis, from its start or from its end."""

    def __init__(self, axis: int, from_end: bool) -> None:
        self.axis = axis
        self.from_end = from_end

    def forward(self, features: Tensor) -> List[Tensor]:
        return [self._ordered(self._ordered(features).cummax(self.axis).values)]

    def backward(self, features: Tensor, gradient: Tensor) -> List[Tensor]:
        maxima = self._ordered(features).cummax(self.axis).values
        # Of equal maxima the kernel credits the first, and cummax the last.
        rises = maxima > maxima.roll(1, self.axis)
        places = torch.ones_like(maxima, dtype=torch.long).cumsum(self.axis) - 1
        sources = (places * rises).cummax(self.axis).values
        credited = torch.zeros_like(maxima).scatter_add_(
            self.axis, sources, self._ordered(gradient)
        )
        return [self._ordered(credited)]

    def _ordered(self, values: Tensor) -> Tensor:
        return values.flip(self.axis) if self.from_end else values


top_pool = CornerPool(2, from_end=True)
bottom_pool = CornerPool(2, from_end=False)
left_pool = CornerPool(3, from_end=True)
right_pool = CornerPool(3, from_end=False)
