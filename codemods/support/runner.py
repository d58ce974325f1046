"""mmengine's ``Runner``, for a training function that builds its own model, data and optimizer.

The loop, schedule, clipping, precision, checkpoints and logging come from the config's
``train_cfg``, ``param_scheduler``, ``optim_wrapper`` and ``default_hooks``.
"""

from __future__ import annotations

import copy
import itertools
import logging
import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Sequence

import cv2
import mmengine.runner
import torch
from mmengine.dist import master_only
from mmengine.optim import OptimWrapperDict

from . import checkpoints
from .adapter import MMDataParallel
from .fp16 import wrap_fp16_model
from .hooks import HOOKS, Hook, OptimizerHook
from .log_buffer import LogBuffer
from .registry import Registry
from .resuming import start_schedulers, steps_done
from .runner_hooks import ValLossHook, call_stage
from .runner_state import RunnerState
from .settings import amp_options, phases, refuse_old_keys, runner_name

RUNNERS = Registry("runner", scope="mmcv")


class BaseRunner(RunnerState, mmengine.runner.Runner):
    _updates: bool

    def __init__(
        self,
        model: Any,
        batch_processor: Any = None,
        optimizer: Any = None,
        work_dir: str | None = None,
        logger: logging.Logger | None = None,
        meta: dict[str, Any] | None = None,
        max_iters: int | None = None,
        max_epochs: int | None = None,
        *,
        cfg: Any,
    ) -> None:
        refuse_old_keys(cfg)
        self.progress = SimpleNamespace(
            _epoch=0,
            _iter=0,
            _max_epochs=max_epochs or cfg.train_cfg.get("max_epochs"),
            _max_iters=max_iters or cfg.train_cfg.get("max_iters"),
        )
        self.by_epoch = self.max_iters is None
        self.meta = {} if meta is None else meta
        self.log_buffer = LogBuffer()
        self._script_logger = logger
        # The script has seeded its generators and started its process group already.
        super().__init__(
            model=model if isinstance(model, MMDataParallel) else MMDataParallel(model),
            work_dir=work_dir or cfg.work_dir,
            default_hooks=self._default_hooks(cfg),
            log_processor=cfg.get("log_processor"),
            log_level=cfg.get("log_level", "INFO"),
            visualizer=copy.deepcopy(cfg.get("visualizer")),
            randomness=cfg.get("randomness") or dict(seed=None),
            env_cfg=cfg.get("env_cfg", {}),
            default_scope=None,
            cfg=cfg,
        )
        self.batch_processor = self.model.batch_processor = batch_processor
        self._distributed = self.world_size > 1
        self.optim_wrapper = self._wrap_optimizer(optimizer)

    def run(
        self, data_loaders: Sequence[Any], workflow: Any = None, max_epochs: int | None = None
    ) -> None:
        """Train on the first loader. A second one is for ``val_loss_interval``."""
        loop = dict(self.cfg.train_cfg)
        length = dict(max_epochs=max_epochs or self.max_epochs)
        loop.update(length if self.by_epoch else dict(max_iters=self.max_iters))
        self._train_dataloader = self.data_loader = data_loaders[0]
        self._train_loop = self.build_train_loop(loop)
        self._train_loop._epoch, self._train_loop._iter = self.epoch, self.iter
        self.progress, self.mode = self._train_loop, "train"
        (first, interval), *later = workflow or phases(self.cfg)
        if first != "train" or [tuple(phase) for phase in later] not in ([], [("val", 1)]):
            raise ValueError(f"{workflow}: only one validation pass can follow the training")
        if later:
            self.register_hook(ValLossHook(data_loaders[1], interval))
        self._choose_updater()
        mmengine.runner.Runner.train(self)

    def run_iter(self, data_batch: Any, train_mode: bool, **kwargs: Any) -> None:
        """One forward pass outside mmengine's loop. It updates no parameters."""
        step = self.model.train_step if train_mode else self.model.val_step
        self.outputs = step(data_batch, self.optimizer, **kwargs)
        self.log_buffer.update(self.outputs.get("log_vars", {}), self.outputs.get("num_samples", 1))

    def register_hook(self, hook: Any, priority: Any = None) -> None:
        if isinstance(hook, dict):
            options = dict(hook)
            stated = options.pop("priority", None)
            hook, priority = HOOKS.build(options), stated if priority is None else priority
        super().register_hook(hook, priority)

    register_hook_from_cfg = register_hook

    def register_custom_hooks(self, hooks: Any) -> None:
        super().register_custom_hooks([hooks] if isinstance(hooks, (dict, Hook)) else hooks or [])

    def register_optimizer_hook(self, hook: Any) -> None:
        """Leave updates to the project's own hook. Plain options are in ``optim_wrapper``."""
        if isinstance(hook, Hook) and self._updates:
            self.register_hook(hook, "ABOVE_NORMAL")
            self._updates = False

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        if fn_name == "before_train_epoch":
            self.log_buffer.clear()
        elif fn_name == "before_train_iter":
            self._inner_iter, self.data_batch = kwargs["batch_idx"], kwargs["data_batch"]
        elif fn_name == "after_train_iter":
            self.log_buffer.remember(kwargs["outputs"], self.outputs.get("num_samples", 1))
        for hook in self._hooks:
            call_stage(hook, fn_name, self, kwargs)
            self.log_buffer.publish(self)

    def load_checkpoint(self, filename: str, map_location: Any = "cpu", **options: Any) -> Any:
        return checkpoints.load_checkpoint(
            self.model, filename, map_location, logger=self.logger, **options
        )

    def resume(
        self, checkpoint: str | None, resume_optimizer: bool = True, map_location: Any = "cpu"
    ) -> None:
        """Continue from a checkpoint of mmcv or mmengine; without one, from the latest if any."""
        checkpoint = checkpoint or mmengine.runner.find_latest_checkpoint(self.work_dir)
        if checkpoint is None:
            return
        state = self.load_checkpoint(checkpoint, "cpu")
        self._epoch = state["meta"]["epoch"]
        self._iter = state["meta"]["iter"]
        if self.by_epoch:
            self._iter = steps_done(state["meta"], self.world_size)
        self.meta["hook_msgs"] = state["meta"].get("hook_msgs", {})
        if "message_hub" in state:
            self.message_hub.load_state_dict(state["message_hub"])
        if resume_optimizer and "optimizer" in state:
            self.optim_wrapper.load_state_dict(state["optimizer"])
        self.logger.info(f"resumed epoch {self.epoch}, iter {self.iter}")

    @master_only
    def save_checkpoint(
        self,
        out_dir: str,
        filename_tmpl: str | None = None,
        file_client_args: Any = None,
        *,
        meta: dict[str, Any] | None = None,
        create_symlink: bool = True,
        **options: Any,
    ) -> None:
        """Also store the script's ``meta`` and the class names, and link ``latest.pth``."""
        default, done = (
            ("epoch_{}.pth", self.epoch) if self.by_epoch else ("iter_{}.pth", self.iter)
        )
        name = (options.pop("filename", filename_tmpl) or default).format(done + 1)
        path = Path(out_dir, name)
        if create_symlink:
            self.meta.setdefault("hook_msgs", {})["last_ckpt"] = str(path)
        meta = {**self._checkpoint_meta, **self.meta, **(meta or {})}
        if getattr(self.model.module, "CLASSES", None) is not None:
            meta["CLASSES"] = self.model.module.CLASSES
        # Schedulers are replayed when a run resumes, so their state is not needed.
        options = {"by_epoch": self.by_epoch, **options, "save_param_scheduler": False}
        super().save_checkpoint(out_dir, name, file_client_args, meta=meta, **options)
        if create_symlink and path.is_file():
            _link(path.with_name("latest.pth"), path)

    def load_or_resume(self) -> None:
        """The training function has loaded any checkpoint; catch up with it."""
        start_schedulers(self)
        if not self.by_epoch:
            # mmengine would load and drop every batch that was trained on before.
            skipped = itertools.repeat(None, self.iter)
            self.progress.dataloader_iterator = itertools.chain(
                skipped, self.progress.dataloader_iterator
            )

    def set_randomness(self, seed: int | None, **options: Any) -> None:
        """Unless ``randomness`` gives a seed, leave the generators as the script set them."""
        self._seed, self._deterministic = self.cfg.get("seed"), torch.backends.cudnn.deterministic
        if seed is not None:
            super().set_randomness(seed, **options)

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        """Keep the script's start method and OpenCV threads, which mmengine would reset."""
        current = dict(
            mp_start_method=torch.multiprocessing.get_start_method(),
            opencv_num_threads=cv2.getNumThreads(),
        )
        super().setup_env({**env_cfg, "mp_cfg": {**current, **env_cfg.get("mp_cfg", {})}})

    def build_logger(self, *args: Any, **kwargs: Any) -> Any:
        """Go on with the script's log file, if it has one."""
        handlers = self._script_logger.handlers if self._script_logger else []
        if any(isinstance(handler, logging.FileHandler) for handler in handlers):
            return self._script_logger
        return super().build_logger(*args, **kwargs)

    def _log_env(self, env_cfg: dict[str, Any]) -> None:
        """The script reports its environment and config."""

    def _init_model_weights(self) -> None:
        """The script has initialised and loaded the weights."""

    def _default_hooks(self, cfg: Any) -> dict[str, Any]:
        # The training function registers the sampler's hook where it wants one.
        hooks = {"sampler_seed": None, **copy.deepcopy(cfg.get("default_hooks") or {})}
        # "optimizer" names the project's own hook, or is None where the detector updates itself.
        self._updates = "optimizer" not in hooks
        if hooks.get("optimizer") is None:
            hooks.pop("optimizer", None)
        saving = hooks.setdefault("checkpoint", dict(type="CheckpointHook", interval=1))
        self._checkpoint_meta = dict(saving.pop("meta", {})) if saving else {}
        if saving:
            # Saved before evaluation, so that a failure there does not cost the epoch.
            saving.setdefault("priority", "NORMAL")
        return hooks

    def _wrap_optimizer(self, optimizer: Any) -> Any:
        options = copy.deepcopy(dict(self.cfg.get("optim_wrapper") or {}))
        for key in ("optimizer", "paramwise_cfg", "constructor"):
            options.pop(key, None)
        if amp_options(self.cfg) is not None:
            wrap_fp16_model(self.model)
            self.model.autocast_dtype = getattr(torch, options.get("dtype") or "float16")
        elif options.get("type") == "AmpOptimWrapper":
            self.logger.warning("Mixed precision needs a GPU: training in full precision")
            options = {
                key: options[key] for key in options.keys() - {"type", "loss_scale", "dtype"}
            }

        def wrap(one: Any) -> Any:
            return self.build_optim_wrapper(dict(copy.deepcopy(options), optimizer=one))

        if isinstance(optimizer, dict):
            return OptimWrapperDict(**{name: wrap(one) for name, one in optimizer.items()})
        return wrap(optimizer)

    def _choose_updater(self, in_model: bool = True) -> None:
        """Update in the model's step, unless a hook does it or must see the loss first."""
        place = mmengine.runner.get_priority(OptimizerHook.priority)
        ours = [hook for hook in self.hooks if isinstance(hook, Hook)]
        in_model = in_model and all(mmengine.runner.get_priority(h.priority) >= place for h in ours)
        wanted = self._updates and not any(isinstance(hook, OptimizerHook) for hook in ours)
        self.model.updates_parameters = wanted and in_model
        if wanted and not in_model:
            self.register_hook(OptimizerHook())


@RUNNERS.register_module()
class EpochBasedRunner(BaseRunner):
    """Runs ``train_cfg.max_epochs`` epochs."""


@RUNNERS.register_module()
class IterBasedRunner(BaseRunner):
    """Runs ``train_cfg.max_iters`` steps."""


def build_runner(cfg: Any, default_args: dict[str, Any] | None = None) -> BaseRunner:
    """Build the runner for a whole config: its ``runner_type``, or the one for its loop."""
    kind = runner_name(cfg)
    if kind not in RUNNERS:
        raise KeyError(f"runner_type: {kind} is not a registered runner")
    return RUNNERS.get(kind)(**{**(default_args or {}), **cfg.get("runner_args", {})}, cfg=cfg)


def _link(link: Path, target: Path) -> None:
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(target.name)
    except OSError:  # Windows, and some network file systems
        shutil.copyfile(target, link)
