"""Bilinear samples on a regular grid inside each bin of each RoI, as mmcv's kernels take them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass
class Samples:
    """Flat lists with one entry a sample, in the order of RoI, bin row and bin column."""

    roi: Tensor
    bin: Tensor
    first: Tensor
    """For each bin, the index of its first sample."""
    share: Tensor
    """One over the number of samples in the bin."""
    points: Tensor
    """(x, y) from the RoI's corner; the caller moves them to their place on the map."""

    @classmethod
    def within(cls, extents: Tensor, height: int, width: int, ratio: int) -> "Samples":
        """For RoIs of the given (width, height). With a `ratio` of 0, about one sample a pixel."""
        bin_size = extents / extents.new_tensor([width, height])
        grid = torch.full_like(bin_size, ratio) if ratio > 0 else bin_size.ceil().clamp(min=0)
        counts = grid.long().prod(1).repeat_interleave(height * width)
        first = counts.cumsum(0) - counts
        bins = torch.repeat_interleave(counts)
        roi = bins // (height * width)
        number, across = (
            torch.arange(len(bins), device=bins.device) - first[bins],
            grid[roi, 0].long(),
        )
        in_bin = torch.stack([number % across, number // across], dim=1) + 0.5
        in_roi = torch.stack([bins % width, bins // width % height], dim=1)
        points = (in_roi + in_bin / grid[roi]) * bin_size[roi]
        return cls(roi, bins, first, 1 / counts[bins].to(points.dtype), points)


class Interpolation:
    """Sums of bilinear samples, for maps of one shape. No sample's value is ever stored."""

    def __init__(self, shape: torch.Size, images: Tensor, points: Tensor, first: Tensor) -> None:
        """Each sum starts at the sample that `first` gives."""
        height, width = shape[2:]
        size = points.new_tensor([width, height])
        self.inside = ((points >= -1) & (points <= size)).all(1)
        self.clamped = torch.minimum(points.nan_to_num().clamp(min=0), size - 1)
        self.low = self.clamped.floor()
        self.high = torch.minimum(self.low + 1, size - 1)
        x, y = torch.stack([self.low, self.high], dim=2).long().unbind(1)
        rows = images.long()[:, None] * height + y
        self.pixels = (rows[:, :, None] * width + x[:, None]).flatten()
        self.first = first * 4
        self.shape = shape

    def weights(self) -> tuple[Tensor, Tensor]:
        """Of the lower and the higher neighbour, along x and along y."""
        fraction = self.clamped - self.low
        return torch.stack([1 - fraction, fraction], dim=2).unbind(1)

    def gather(self, features: Tensor, along_x: Tensor, along_y: Tensor, share: Tensor) -> Tensor:
        """(sums, channels)."""
        weights = along_y[:, :, None] * along_x[:, None] * (share * self.inside)[:, None, None]
        table = features.permute(0, 2, 3, 1).flatten(0, 2).to(weights.dtype).contiguous()
        return embedding_bag(
            self.pixels, table, self.first, mode="sum", per_sample_weights=weights.flatten()
        )

    def scatter(self, gradient: Tensor, share: Tensor) -> Tensor:
        """The features' gradient, from that of `gather`."""
        features = share.new_zeros(self.shape, requires_grad=True)
        with torch.enable_grad():
            sums = self.gather(features, *self.weights(), share)
        return torch.autograd.grad(sums, features, gradient.to(sums.dtype))[0]
