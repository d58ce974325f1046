"""Losses on validation data. mmengine's ``val_step`` gives detections instead."""

from __future__ import annotations

import copy
import itertools
from typing import Any

import torch
from mmengine.dist import all_reduce_dict
from mmengine.hooks import Hook


def loss_step(model: Any, batch: Any, suffix: str = "") -> dict[str, Any]:
    """The losses of one batch, without an update. `suffix` ends each name in `log_vars`."""
    model = getattr(model, "module", model)
    batch = model.data_preprocessor(batch, True)
    loss, parts = model.parse_losses(model(**batch, mode="loss"))
    parts = {name: part.detach().clone() for name, part in parts.items()}
    all_reduce_dict(parts, "mean")
    log_vars = {name + suffix: float(part) for name, part in parts.items()}
    return dict(loss=loss, log_vars=log_vars, num_samples=len(batch["data_samples"]))


class ValLossHook(Hook):
    """Logs the mean losses of the validation set, which is read as the training set is.

    It runs every ``interval`` epochs; or, with ``batches``, on so many every ``interval`` steps.
    """

    priority = "LOWEST"

    def __init__(self, interval: int = 1, batches: int | None = None) -> None:
        self.interval = interval
        self.batches = batches

    def before_train(self, runner: Any) -> None:
        settings = copy.deepcopy(runner.cfg.train_dataloader)
        training = settings.dataset
        while "dataset" in training or "datasets" in training:
            training = training.get("dataset") or training.datasets[0]
        dataset = settings.dataset = copy.deepcopy(runner.cfg.val_dataloader.dataset)
        for one in dataset.get("datasets", [dataset]):
            one.update(pipeline=training.pipeline, test_mode=False)
            one.setdefault("filter_cfg", training.get("filter_cfg"))
        self.loader = runner.build_dataloader(settings, seed=runner.seed)
        self.endless = iter(self.loader) if self.batches else iter(())

    def after_train_epoch(self, runner: Any) -> None:
        is_due = self.every_n_epochs(runner, self.interval) or self.is_last_train_epoch(runner)
        if is_due and not self.batches:
            self.measure(runner, self.loader, "Epoch", runner.epoch + 1)

    def after_train_iter(self, runner: Any, **_: Any) -> None:
        if self.batches and self.every_n_train_iters(runner, self.interval):
            batches = itertools.islice(self.endless, self.batches)
            self.measure(runner, batches, "Iter", runner.iter + 1)

    @torch.no_grad()
    def measure(self, runner: Any, batches: Any, unit: str, done: int) -> None:
        runner.model.eval()
        steps = [loss_step(runner.model, batch) for batch in batches]
        runner.model.train()
        count = sum(step["num_samples"] for step in steps)
        means = {
            name: sum(step["log_vars"][name] * step["num_samples"] for step in steps) / count
            for name in steps[0]["log_vars"]
        }
        shown = "  ".join(f"{name}: {mean:.4f}" for name, mean in means.items())
        runner.logger.info(f"{unit}(val) [{done}]  {shown}")
        runner.visualizer.add_scalars({f"val/{name}": one for name, one in means.items()}, done)
