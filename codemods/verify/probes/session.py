"""A runner that is about to train, seen alike whether it is mmcv's, mmengine's or a fork's."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from typing import Any, Iterator

import torch
from torch.nn.modules.batchnorm import _BatchNorm

from . import chance, tracing
from .datasets import dataset_of
from .isolation import Unmeasurable

_BUILDERS = ("build_dataset", "get_dataset")
"""The second is that of mmdet 0.x."""


class EmptyDataset(Exception):
    in_dataset = True


class Session:
    def __init__(self, runner: Any, loader: Any, frames: list[Any], cfg: Any) -> None:
        self.runner = runner
        self.loader = loader
        self.dataset = loader.dataset
        self._frames = frames
        # Scripts derive a new config object when they fill in variables.
        latest = (frame.f_locals.get("cfg") for frame in frames)
        self.cfg = next((one for one in latest if isinstance(one, type(cfg))), cfg)
        self.model = runner.model
        while isinstance(getattr(self.model, "module", None), torch.nn.Module):
            self.model = self.model.module
        self.on_mmengine = hasattr(type(runner), "train_loop")
        self.native = self.on_mmengine and hasattr(self.model, "data_preprocessor")
        """Whether batches hold 3.x data samples, and not the old keyword arguments."""

    @property
    def networks(self) -> dict[str, Any]:
        """By prefix: the model, and what it hides from `state_dict`, such as a teacher."""
        found = {"": self.model}
        known = set(self.model.parameters())
        for name, layer in self.model.named_modules():
            for key, value in vars(layer).items():
                held = dict(enumerate(value)) if isinstance(value, (list, tuple)) else {"": value}
                for index, one in held.items():
                    if isinstance(one, torch.nn.Module) and known.isdisjoint(one.parameters()):
                        found[f"{name}.{key}.{index}".strip(".") + "."] = one
        return found

    def named(self, kind: str) -> dict[str, Any]:
        """The `modules`, `parameters` or `buffers` of all the networks."""
        return {
            (prefix + name).rstrip("."): one
            for prefix, network in self.networks.items()
            for name, one in getattr(network, f"named_{kind}")()
        }

    def state(self) -> dict[str, Any]:
        """Without averaged weights: mmcv's hooks keep them in the model, mmengine's beside it."""
        return {
            prefix + name: tensor
            for prefix, network in self.networks.items()
            for name, tensor in network.state_dict().items()
            if not name.startswith("ema_")
        }

    @property
    def optimizers(self) -> list[Any]:
        held = self.runner.optim_wrapper if self.on_mmengine else self.runner.optimizer
        several = held.values() if hasattr(held, "values") else [held]
        return [getattr(one, "optimizer", one) for one in several]

    @property
    def evaluation_hooks(self) -> list[Any]:
        return [hook for hook in self.runner._hooks if "Eval" in tracing.lineage(hook)]

    @property
    def progress(self) -> Any:
        """The object that counts epochs and steps."""
        return self.runner.train_loop if self.on_mmengine else self.runner

    @property
    def by_epoch(self) -> bool:
        return "IterBased" not in tracing.lineage(self.progress)

    @property
    def batch_size(self) -> int:
        sampler = self.loader.batch_sampler
        return self.loader.batch_size or getattr(sampler, "batch_size", 1)

    @property
    def smallest_batch(self) -> int:
        """A norm that uses the batch's statistics may get a single value from one image."""
        norms = (one for one in self.model.modules() if isinstance(one, _BatchNorm))
        return 2 if any(norm.training for norm in norms) else 1

    def samples(self, batch: int, most: int = 2) -> list[Any]:
        if not len(self.dataset):
            raise EmptyDataset("the training set is empty; are its class names those of the data?")
        first = 2 * batch
        indices = range(first, first + min(most, self.batch_size))
        return [self.dataset[index % len(self.dataset)] for index in indices]

    def calm_samples(self, batch: int, most: int = 2) -> list[Any]:
        with chance.fixed(chance.CALM):
            return self.samples(batch, most)

    def collate(self, samples: list[Any]) -> Any:
        collate = self.loader.collate_fn
        if isinstance(collate, functools.partial) and "samples_per_gpu" in collate.keywords:
            return collate(samples, samples_per_gpu=len(samples))
        return collate(samples)

    def forward_training(self, samples: list[Any]) -> None:
        if self.native:
            self.runner.model.train_step(self.collate(samples), self.runner.optim_wrapper)
        else:
            self.runner.model(**self.collate(samples))

    def test_dataset(self, split: str = "test") -> Any:
        section = dataset_of(self.cfg, split) or dataset_of(self.cfg, "val")
        if not section:
            raise Unmeasurable("the config has no validation set")
        section = copy.deepcopy(section[0] if isinstance(section, list) else section)
        if self.native:
            return sys.modules["mmengine.registry"].DATASETS.build(section)
        section.pop("samples_per_gpu", None)
        builders = (one.f_globals.get(name) for name in _BUILDERS for one in self._frames)
        build = next(filter(None, builders), None)
        if not build:
            raise Unmeasurable("the script has no build_dataset to build the test set with")
        if len(inspect.signature(build).parameters) == 1:
            return build(type(section)(section, test_mode=True))
        return build(section, dict(test_mode=True))

    def predict(self, sample: Any) -> Any:
        self.runner.model.eval()
        batch = self.collate([sample])
        with torch.no_grad():
            if self.native:
                return self.runner.model.test_step(batch)
            return self.runner.model(return_loss=False, rescale=True, **batch)


def parts(value: Any) -> Iterator[Any]:
    """A dataset with the datasets and transforms in it."""
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from parts(item)
    elif hasattr(value, "__dict__"):
        yield value
        for name in ("dataset", "datasets", "pipeline", "transforms"):
            yield from parts(vars(value).get(name))
