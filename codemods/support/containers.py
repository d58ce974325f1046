"""Batching for datasets that wrap their fields in a ``DataContainer``.

mmcv 2 has neither the container nor the functions that understand it. With these, datasets,
pipelines and data loaders stay as they are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn.functional import pad
from torch.utils.data.dataloader import default_collate


class DataContainer:
    """One field of a sample, with instructions for batching it.

    ``stack`` pads the last ``pad_dims`` dimensions to a common size and stacks the batch; without
    it a batch is a list. ``cpu_only`` keeps the field off the model's device.
    """

    def __init__(
        self,
        data: Any,
        stack: bool = False,
        padding_value: float = 0,
        cpu_only: bool = False,
        pad_dims: int | None = 2,
    ) -> None:
        self._data = data
        self.stack = stack
        self.padding_value = padding_value
        self.cpu_only = cpu_only
        self.pad_dims = pad_dims

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._data!r})"

    def __len__(self) -> int:
        return len(self._data)

    @property
    def data(self) -> Any:
        return self._data

    @property
    def datatype(self) -> Any:
        return self._data.type() if torch.is_tensor(self._data) else type(self._data)

    def size(self, *args: Any, **kwargs: Any) -> Any:
        return self._data.size(*args, **kwargs)

    def dim(self) -> int:
        return self._data.dim()


def collate(batch: Sequence[Any], samples_per_gpu: int = 1) -> Any:
    """Merge samples. A merged container holds a list with one entry for each device."""
    first = batch[0]
    if isinstance(first, DataContainer):
        starts = range(0, len(batch), samples_per_gpu)
        shares = [_merge(batch[start : start + samples_per_gpu]) for start in starts]
        return DataContainer(shares, first.stack, first.padding_value, first.cpu_only)
    if isinstance(first, Mapping):
        return {key: collate([sample[key] for sample in batch], samples_per_gpu) for key in first}
    if isinstance(first, Sequence) and not isinstance(first, str):
        return [collate(column, samples_per_gpu) for column in zip(*batch)]
    return default_collate(batch)


def _merge(fields: Sequence[DataContainer]) -> Any:
    first = fields[0]
    if first.cpu_only or not first.stack:
        return [field.data for field in fields]
    axes = range(-1, -1 - (first.pad_dims or 0), -1)
    largest = {axis: max(field.size(axis) for field in fields) for axis in axes}
    padded = []
    for field in fields:
        margins = [side for axis in axes for side in (0, largest[axis] - field.size(axis))]
        padded.append(pad(field.data, margins, value=field.padding_value) if axes else field.data)
    return default_collate(padded)


def to_device(batch: Any, device: torch.device) -> Any:
    """Take a collated batch out of its containers, and move its tensors to ``device``."""
    if isinstance(batch, DataContainer):
        if len(batch) != 1:
            raise ValueError(
                f"This batch was collated for {len(batch)} devices, and one process drives one. "
                "Start a process for each GPU, with --launcher."
            )
        return batch.data[0] if batch.cpu_only else to_device(batch.data[0], device)
    if torch.is_tensor(batch):
        return batch.contiguous().to(device, non_blocking=device.type == "cuda")
    if isinstance(batch, dict):
        return type(batch)([(key, to_device(value, device)) for key, value in batch.items()])
    if type(batch) in (list, tuple):
        return type(batch)(to_device(item, device) for item in batch)
    return batch


def scatter(inputs: Any, target_gpus: Sequence[Any], dim: int = 0) -> list[Any]:
    """``to_device`` in mmcv's spelling: a list of one device in, -1 for the CPU, and a list out."""
    (target,) = target_gpus
    return [to_device(inputs, torch.device("cpu" if target == -1 else target))]


def scatter_kwargs(
    inputs: Any, kwargs: Any, target_gpus: Sequence[Any], dim: int = 0
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    return tuple(scatter(inputs or (), target_gpus)), tuple(scatter(kwargs or {}, target_gpus))
