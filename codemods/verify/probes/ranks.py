"""One rank of a two-process step on gloo, through the script's own distributed path."""

from __future__ import annotations

import json
import os
import socket
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any, Generator

import numpy as np
import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.checkpoint import CheckpointFunction

from . import chance
from .inputs import may_lack_boxes
from .session import Session
from .training import watch_losses

_PER_OBJECT = ("gt_bboxes", "gt_labels", "gt_masks")
_NO_TIMEOUT = timedelta(days=1)
"""The watchdog ends a hang, and can tell it from a slow rank."""


class Rank:
    """Notes go to a file as they are learnt, because a faulty step ends in an abort or a hang."""

    def __init__(self, number: int, folder: Path) -> None:
        self.number = number
        self.folder = folder
        self.notes: dict[str, Any] = {}

    def note(self, **facts: Any) -> None:
        self.notes.update(facts)
        (self.folder / f"notes{self.number}.json").write_text(json.dumps(self.notes))

    def prepare(self) -> None:
        loopback = next((name for _, name in socket.if_nameindex() if name.startswith("lo")), "lo")
        os.environ.update(RANK=str(self.number), LOCAL_RANK=str(self.number), WORLD_SIZE="2")
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="0", GLOO_SOCKET_IFNAME=loopback)
        start_group = dist.init_process_group

        def join(*arguments: Any, **options: Any) -> None:
            store = dist.FileStore(str(self.folder / "store"), 2)
            start_group("gloo", store=store, rank=self.number, world_size=2, timeout=_NO_TIMEOUT)

        dist.init_process_group = join
        # Both libraries select a GPU here.
        for name in ("mmcv.runner.dist_utils", "mmengine.dist.utils"):
            if name in sys.modules:
                vars(sys.modules[name])["_init_dist_pytorch"] = join
        self._watch_wrapper()
        for name, module in list(sys.modules.items()):
            if name.endswith(".apis.train") and hasattr(module, "build_ddp"):
                _let_stock_wrap_on_cpu(module)

    def step(self, session: Session, starved: bool) -> Generator[Any, None, None]:
        samples = session.calm_samples(self.number, session.smallest_batch)
        if starved:
            samples = list(map(_without_objects, samples))
        waiting = {name: one for name, one in session.model.named_parameters() if one.requires_grad}
        losses = watch_losses(session)
        session.model.register_forward_hook(self._note_keys)
        reached: set[str] = set()
        for name, parameter in waiting.items():
            parameter.register_hook(lambda grad, name=name: _reach(reached, name, grad))
        for optimizer in session.optimizers:  # one process has run it, and its state is large
            optimizer.step = lambda *arguments, **options: None
        self.note(started=True, may_starve=starved and may_lack_boxes(session))
        with chance.fixed(chance.CALM, np.inf):
            yield session.collate(samples)
        self.note(logged=list(losses[0]), unused=[name for name in waiting if name not in reached])
        dist.barrier()

    def _note_keys(self, model: Any, inputs: Any, output: Any) -> None:
        if isinstance(output, dict):
            self.note(returned=list(output))

    def _watch_wrapper(self) -> None:
        wrap = DistributedDataParallel.__init__

        def wrap_on_cpu(wrapper: Any, module: Any, *arguments: Any, **options: Any) -> None:
            self.note(find_unused_parameters=bool(options.get("find_unused_parameters")))
            if not options.get("find_unused_parameters"):
                # Only the search below would stumble over recomputed layers.
                CheckpointFunction.apply = staticmethod(lambda run, _, *inputs: run(*inputs))
            # Always on here, so that the step ends and can be judged.
            options.update(find_unused_parameters=True, device_ids=None, output_device=None)
            wrap(wrapper, module, **options)

        DistributedDataParallel.__init__ = wrap_on_cpu


def refuses_empty_batch(rank: dict[str, Any]) -> bool:
    """A model may refuse images without objects, as many always did."""
    stopped = rank.get("started") and "returned" not in rank and "error" in rank
    return bool(stopped and not any(map(rank.get, ("hung", "in_collective", "too_large"))))


def _reach(reached: set[str], name: str, gradient: Any) -> None:
    if gradient is not None:
        reached.add(name)


def _let_stock_wrap_on_cpu(train: Any) -> None:
    """Stock mmdet 2.x has a distributed wrapper only for accelerators."""
    if not train.build_ddp.__module__.endswith("util_distribution"):
        return
    wrapper = sys.modules[train.build_ddp.__module__].ddp_factory["cuda"]

    class Unwrapping(wrapper):  # type: ignore[misc, valid-type]
        def train_step(self, data: Any, *arguments: Any, **options: Any) -> Any:
            scatter = sys.modules["mmcv.parallel"].scatter
            return super().train_step(scatter(data, [-1])[0], *arguments, **options)

    def build(model: Any, device: Any = None, *_: Any, **options: Any) -> Any:
        kind = Unwrapping if wrapper.__module__.startswith("mmcv.") else wrapper
        return kind(model, **{**options, "device_ids": None})

    train.build_ddp = build


def _without_objects(sample: Any) -> Any:
    if hasattr(sample.get("data_samples"), "fields"):  # an extracted fork's, in their old form
        _without_objects(sample["data_samples"].fields.value)
    elif "data_samples" in sample:
        truth = sample["data_samples"].gt_instances
        sample["data_samples"].gt_instances = truth[torch.zeros(len(truth), dtype=torch.bool)]
    for key in _PER_OBJECT:
        if hasattr(sample.get(key), "_data"):
            objects = sample[key]._data
            if hasattr(objects, "masks"):  # early polygons cannot be indexed with nothing
                sample[key]._data = type(objects)([], objects.height, objects.width)
            else:
                sample[key]._data = objects[np.arange(0)]
    return sample
