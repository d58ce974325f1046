"""The base of a project's own runner, whose ``train`` and ``run_iter`` mmengine's loop calls."""

from __future__ import annotations

from typing import Any

from mmengine.dist import is_main_process
from mmengine.runner import EpochBasedTrainLoop

from . import runner as stock


class _Loop(EpochBasedTrainLoop):
    def run_epoch(self) -> None:
        self.runner.train(self.dataloader)


class EpochBasedRunner(stock.EpochBasedRunner):
    """Has the methods that a subclass may override, with the arguments that they always had."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # mmengine's checkpoint hook passes arguments that an override does not take.
        self.__dict__["save_checkpoint"] = self._save_through_override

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

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        if fn_name.endswith("_train_iter"):
            kwargs = dict(batch_idx=self.inner_iter, data_batch=self.data_batch)
        if fn_name == "after_train_iter":
            kwargs["outputs"] = {}  # already in the log buffer
        super().call_hook(fn_name, **kwargs)

    def save_checkpoint(
        self,
        out_dir: str,
        filename_tmpl: str = "epoch_{}.pth",
        save_optimizer: bool = True,
        meta: dict[str, Any] | None = None,
        create_symlink: bool = True,
    ) -> None:
        options = dict(save_optimizer=save_optimizer, create_symlink=create_symlink)
        super().save_checkpoint(out_dir, filename_tmpl, meta=meta, **options)

    def build_train_loop(self, loop: Any) -> Any:
        return super().build_train_loop(dict(loop, type=_Loop) if isinstance(loop, dict) else loop)

    def _choose_updater(self, in_model: bool = False) -> None:
        super()._choose_updater(in_model)

    def _save_through_override(self, out_dir: str, *args: Any, **options: Any) -> None:
        known = ("filename_tmpl", "save_optimizer", "meta", "create_symlink")
        kept = {name: options[name] for name in known if name in options}
        kept["meta"] = {**self._checkpoint_meta, **(kept.get("meta") or {})}
        if is_main_process():
            type(self).save_checkpoint(self, out_dir, *args[:1], **kept)
