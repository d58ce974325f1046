"""mmengine's ``Runner``, for a training function that builds its own model, data and optimizer.

The loop, schedule, clipping, precision, checkpoints and logging come from the config's
``train_cfg``, ``param_scheduler``, ``optim_wrapper`` and ``default_hooks``.
"""

from __future__ import annotations

import copy
import inspect
import itertools
import logging
from abc import ABCMeta
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Sequence

import cv2
import mmengine.hooks
import mmengine.runner
import torch
from mmengine.dist import master_only
from mmengine.optim import OptimWrapperDict

from . import checkpoints
from .adapter import MMDataParallel
from .fp16 import wrap_fp16_model
from .hooks import HOOKS, Hook, OptimizerHook
from .links import link_latest
from .log_buffer import LogBuffer
from .logger_hooks import JsonLogHook
from .registry import Registry
from .resuming import start_schedulers, steps_done
from .runner_hooks import ValLossHook, announce_validation, call_stage
from .runner_state import RunnerState
from .settings import amp_options, phases, refuse_old_keys, runner_name
from .unsupported import check_hook, check_samplers, check_validation

RUNNERS = Registry("runner", scope="mmcv")


class _TakesConfig(ABCMeta):
    """Takes ``cfg`` off the arguments, so that a subclass's constructor need not know of it."""

    def __call__(cls: Any, *args: Any, cfg: Any, **kwargs: Any) -> Any:
        runner = cls.__new__(cls)
        runner._config = cfg
        runner.progress = SimpleNamespace(_epoch=0, _iter=0, _max_epochs=None, _max_iters=None)
        if "cfg" in list(inspect.signature(runner.__init__).parameters)[len(args) :]:
            kwargs["cfg"] = cfg
        runner.__init__(*args, **kwargs)
        if not hasattr(runner, "optim_wrapper"):
            # The subclass has a copy of mmcv's constructor, and does not call its base.
            hooks, stated = runner.hooks, ("batch_processor", "optimizer", "work_dir", "logger")
            found = {name: getattr(runner, name, None) for name in (*stated, "meta")}
            BaseRunner.__init__(runner, runner.model, **found)
            runner.register_custom_hooks(hooks)
        return runner


class BaseRunner(RunnerState, mmengine.runner.Runner, metaclass=_TakesConfig):
    """Built like mmcv's runner, with the whole config as one more argument, ``cfg``."""

    _config: Any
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
        cfg: Any = None,
    ) -> None:
        cfg = cfg or self._config
        refuse_old_keys(cfg)
        check_validation(cfg)
        self.max_epochs = max_epochs or self.max_epochs or cfg.train_cfg.get("max_epochs")
        self.max_iters = max_iters or self.max_iters or cfg.train_cfg.get("max_iters")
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
        if batch_processor and not hasattr(self.model.module, "train_step"):
            self.model.module.train_step = None  # mmengine looks for it, and calls the wrapper's
        self._distributed = self.world_size > 1
        self.optim_wrapper = self._wrap_optimizer(optimizer)
        text_log = next((h for h in self.hooks if isinstance(h, mmengine.hooks.LoggerHook)), None)
        if text_log is not None:
            options = dict(ignore_last=text_log.ignore_last, by_epoch=self.by_epoch)
            self.register_hook(JsonLogHook(text_log.interval, **options))

    def run(
        self, data_loaders: Sequence[Any], workflow: Any = None, max_epochs: int | None = None
    ) -> None:
        """Train on the first loader. A second one is for ``val_loss_interval``."""
        self._build_loop(data_loaders[0], max_epochs)
        (first, interval), *later = workflow or phases(self.cfg)
        if first != "train" or [tuple(phase) for phase in later] not in ([], [("val", 1)]):
            raise ValueError(f"{workflow}: only one validation pass can follow the training")
        if later:
            self._measure_losses_every(interval, data_loaders[1])
        mmengine.runner.Runner.train(self)

    def _build_loop(self, data_loader: Any, max_epochs: int | None = None) -> None:
        check_samplers(self.cfg, data_loader)
        loop = dict(self.cfg.train_cfg)
        length = dict(max_epochs=max_epochs or self.max_epochs)
        loop.update(length if self.by_epoch else dict(max_iters=self.max_iters))
        self._train_dataloader = self.data_loader = data_loader
        self._train_loop = self.build_train_loop(loop)
        self._train_loop._epoch, self._train_loop._iter = self.epoch, self.iter
        self.progress, self.mode = self._train_loop, "train"
        self._choose_updater()

    def _measure_losses_every(self, interval: int, data_loader: Any) -> None:
        self.register_hook(ValLossHook(data_loader, interval))

    def run_iter(self, data_batch: Any, train_mode: bool, **kwargs: Any) -> None:
        """One forward pass outside mmengine's loop. It updates no parameters."""
        step = self.model.train_step if train_mode else self.model.val_step
        self.outputs = step(data_batch, self.optimizer, **kwargs)
        self.log_buffer.update(self.outputs.get("log_vars", {}), self.outputs.get("num_samples", 1))

    def register_hook(self, hook: Any, priority: Any = None) -> None:
        if isinstance(hook, dict):
            check_hook(hook)
            options = dict(hook)
            stated = options.pop("priority", None)
            hook, priority = HOOKS.build(options), stated if priority is None else priority
        check_hook(hook)
        # One without an interval is what a subclass builds when it is given no checkpoint_config.
        is_spare = type(hook) is mmengine.hooks.CheckpointHook and hook.interval < 0
        if not (is_spare and hasattr(self, "optim_wrapper")):
            super().register_hook(hook, priority)

    register_hook_from_cfg = register_hook

    def register_custom_hooks(self, hooks: Any) -> None:
        super().register_custom_hooks([hooks] if isinstance(hooks, (dict, Hook)) else hooks or [])

    def register_training_hooks(
        self,
        lr_config: Any = None,
        optimizer_config: Any = None,
        checkpoint_config: Any = None,
        log_config: Any = None,
        momentum_config: Any = None,
        timer_config: Any = None,
        custom_hooks_config: Any = None,
    ) -> None:
        """For a subclass that has its own version of this."""
        self.register_optimizer_hook(optimizer_config)
        self.register_custom_hooks(custom_hooks_config)

    def _set_in_config(self, section: Any) -> None:
        """An override of ``register_training_hooks`` calls these, but the config has done it."""

    register_lr_hook = register_momentum_hook = register_checkpoint_hook = _set_in_config
    register_timer_hook = register_logger_hooks = _set_in_config

    def register_optimizer_hook(self, optimizer_config: Any) -> None:
        """Leave updates to the project's own hook, or with None to nobody.

        Plain options are in ``optim_wrapper``. A hook that the config names is registered already.
        """
        if "optimizer" not in self.cfg.get("default_hooks", {}):
            self._updates = isinstance(optimizer_config, dict)
            if isinstance(optimizer_config, Hook):
                self.register_hook(optimizer_config, "ABOVE_NORMAL")

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        if "_val_" in fn_name:
            announce_validation(self, fn_name)
            return
        if fn_name == "before_train_epoch":
            self.epoch_number = self.epoch + 1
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
        filename_tmpl: str = "epoch_{}.pth",
        save_optimizer: bool = True,
        meta: dict[str, Any] | None = None,
        create_symlink: bool = True,
    ) -> None:
        """Also store the script's ``meta`` and the class names, and link ``latest.pth``."""
        name = filename_tmpl.format((self.epoch if self.by_epoch else self.iter) + 1)
        path = Path(out_dir, name)
        if create_symlink:
            self.meta.setdefault("hook_msgs", {})["last_ckpt"] = str(path)
        meta = {**self.checkpoint_meta, **self.meta, **(meta or {})}
        if getattr(self.model.module, "CLASSES", None) is not None:
            meta["CLASSES"] = self.model.module.CLASSES
        # Schedulers are replayed when a run resumes, so their state is not needed.
        options = dict(save_optimizer=save_optimizer, save_param_scheduler=False, meta=meta)
        super().save_checkpoint(out_dir, name, by_epoch=self.by_epoch, **options, **self.storage)
        if create_symlink and path.is_file():
            link_latest(path)

    def load_or_resume(self) -> None:
        """The training function has loaded any checkpoint; catch up with it."""
        start_schedulers(self, self.by_epoch)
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
        # A subclass that registers the training hooks itself also registers what updates.
        registrars = ("register_training_hooks", "register_optimizer_hook")
        is_stock = all(getattr(type(self), one) is getattr(BaseRunner, one) for one in registrars)
        self._updates = is_stock and "optimizer" not in hooks
        if hooks.get("optimizer") is None:
            hooks.pop("optimizer", None)
        saving = hooks.setdefault("checkpoint", dict(type="CheckpointHook", interval=1))
        self.checkpoint_meta = dict(saving.pop("meta", {})) if saving else {}
        self.storage = {
            k: saving[k] for k in saving or () if k in ("backend_args", "file_client_args")
        }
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
            # As before torch 2, also for the project's own hooks; see ``update_parameters``.
            one.zero_grad = partial(one.zero_grad, set_to_none=False)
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

    def save_checkpoint(
        self,
        out_dir: str,
        filename_tmpl: str = "iter_{}.pth",
        meta: dict[str, Any] | None = None,
        save_optimizer: bool = True,
        create_symlink: bool = True,
    ) -> None:
        super().save_checkpoint(out_dir, filename_tmpl, save_optimizer, meta, create_symlink)


def build_runner(cfg: Any, default_args: dict[str, Any] | None = None) -> BaseRunner:
    """Build the runner for a whole config: its ``runner_type``, or the one for its loop."""
    kind = runner_name(cfg)
    if kind not in RUNNERS:
        raise KeyError(f"runner_type: {kind} is not a registered runner")
    return RUNNERS.get(kind)(**{**(default_args or {}), **cfg.get("runner_args", {})}, cfg=cfg)
