"""Lets mmengine's runner resume from a checkpoint that mmdet 2.x wrote."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import IterBasedTrainLoop

from .resuming import start_schedulers, steps_done


class OldCheckpointHook(Hook):
    """Does nothing in any other run. Remove it once you have no such checkpoints."""

    priority = "HIGHEST"
    optimizer_state = None

    def before_run(self, runner: Any) -> None:
        folder = Path(runner.work_dir)
        has_only_old = (folder / "latest.pth").exists() and not any(folder.glob("last_checkpoint"))
        if runner._resume and runner._load_from is None and has_only_old:
            runner._load_from = str(folder / "latest.pth")

    def after_load_checkpoint(self, runner: Any, checkpoint: dict[str, Any]) -> None:
        if runner._resume and "message_hub" not in checkpoint:
            meta = checkpoint["meta"]
            meta["iter"] = steps_done(meta, runner.world_size)
            meta.pop("config", None)  # mmengine would refuse another number of GPUs
            checkpoint["message_hub"] = runner.message_hub.state_dict()
            self.optimizer_state = checkpoint.pop("optimizer", dict(state={}, param_groups=[]))
            if "fp16" in meta and hasattr(runner.optim_wrapper, "loss_scaler"):
                runner.optim_wrapper.loss_scaler.load_state_dict(meta["fp16"]["loss_scaler"])

    def before_train(self, runner: Any) -> None:
        if self.optimizer_state is None:
            return
        saved, optimizer = self.optimizer_state, runner.optim_wrapper.optimizer
        numbers = [number for group in saved["param_groups"] for number in group["params"]]
        now = [one for group in optimizer.param_groups for one in group["params"]]
        # mmcv's optimizer had the frozen parameters too, and all in the model's order.
        before = now if len(now) == len(numbers) else list(runner.model.parameters())
        if len(numbers) not in (0, len(before)):
            raise ValueError("The checkpoint's optimizer has other parameters than this run's")
        state = {one: saved["state"].get(number) for one, number in zip(before, numbers)}
        by_place = {place: state[one] for place, one in enumerate(now) if state.get(one)}
        optimizer.load_state_dict(dict(optimizer.state_dict(), state=by_place))
        start_schedulers(runner, not isinstance(runner.train_loop, IterBasedTrainLoop))
        self.optimizer_state = None
