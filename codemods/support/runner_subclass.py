"""The base of a project's own runner, which may override any method that mmcv's had."""

from __future__ import annotations

from typing import Any

from mmengine.runner import EpochBasedTrainLoop

from . import runner as stock
from .runner_hooks import measure_losses


class _Loop(EpochBasedTrainLoop):
    val_loss_interval = 0
    val_loader: Any = None

    def run_epoch(self) -> None:
        self.runner.mode = "train"
        self.runner.train(self.dataloader)
        interval = self.val_loss_interval
        if interval and (self.epoch % interval == 0 or self.epoch == self.max_epochs):
            self.runner.val(self.val_loader)


class EpochBasedRunner(stock.EpochBasedRunner):
    """Has the methods that a subclass may override, with the arguments that they always had."""

    _in_stock_run = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        runner = super().__new__(cls)
        if cls.run is not EpochBasedRunner.run:  # the loop must exist before an override starts
            runner.__dict__.update(run=runner._run_through_override)
        return runner

    def run(self, *args: Any, **kwargs: Any) -> None:
        self._in_stock_run = True
        super().run(*args, **kwargs)

    def train(self, data_loader: Any, **kwargs: Any) -> None:
        """One epoch."""
        self.call_hook("before_train_epoch")
        self.model.train()
        for index, batch in enumerate(data_loader):
            self._inner_iter, self.data_batch = index, batch
            self.call_hook("before_train_iter")
            self.run_iter(batch, train_mode=True, **kwargs)
            self.call_hook("after_train_iter")
            self._iter += 1
        self.call_hook("after_train_epoch")
        self._epoch += 1

    def val(self, data_loader: Any, **kwargs: Any) -> None:
        """One pass that measures the losses."""
        measure_losses(self, data_loader)

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        if fn_name == "after_run" and not self._in_stock_run:
            super().call_hook("after_train")
        if fn_name.endswith("_train_iter"):
            kwargs = dict(batch_idx=self.inner_iter, data_batch=self.data_batch)
        if fn_name == "after_train_iter":
            kwargs["outputs"] = {}  # already in the log buffer
        super().call_hook(fn_name, **kwargs)
        if fn_name == "before_run" and not self._in_stock_run:
            # What mmengine's ``train`` does between here and the first epoch.
            self.load_or_resume()
            self.optim_wrapper.initialize_count_status(self.model, self.iter, self.max_iters)
            super().call_hook("before_train")

    def build_train_loop(self, loop: Any) -> Any:
        return super().build_train_loop(dict(loop, type=_Loop) if isinstance(loop, dict) else loop)

    def _choose_updater(self, in_model: bool = False) -> None:
        super()._choose_updater(in_model)

    def _measure_losses_every(self, interval: int, data_loader: Any) -> None:
        self.train_loop.val_loss_interval, self.train_loop.val_loader = interval, data_loader

    def _run_through_override(self, data_loaders: Any, *args: Any, **kwargs: Any) -> Any:
        self._build_loop(data_loaders[0])
        return type(self).run(self, data_loaders, *args, **kwargs)
