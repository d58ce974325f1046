"""Run a training script until its runner asks for the first batch, and take over there.

By then the script has built the model, data, optimizer and hooks and has loaded the weights, in
whatever way the project does that. The probes see what a real run would.
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import runpy
import sys
from pathlib import Path
from typing import Any, Callable, Iterator

from torch.utils.data import DataLoader

from . import checkpoints, datasets, tracing
from .command_line import before_parsing
from .resuming import Restart
from .session import Session

SCHEDULE_STEPS = 9000
"""Epochs are given a length that makes a run about this long, whatever the data."""
MANY_REGIONS = 300
_BEFORE_TRAINING = {"before_run", "before_train"}
_CONFIG_FLAGS = ("--config", "--config-file", "--config_file", "--cfg")
_LOCAL_LOGGERS = ("TextLoggerHook", "LocalVisBackend")


class Rehearsal:
    def __init__(self, job: dict[str, Any], work_dir: Path) -> None:
        self.job = job
        self.loads = checkpoints.Loads()
        self.restart: Restart | None = None
        self.work_dir = work_dir
        self.cfg: Any = None
        self.epoch_length = 1000
        self.facts: dict[str, Any] = {}

    def run(self, feed: Callable[[Session], Iterator[Any]], *arguments: str) -> None:
        """`feed` gives the runner its batches. This returns only if none was asked for."""
        for module in ("mmcv", "mmengine"):
            if hasattr(sys.modules.get(module), "Config"):
                self._adjust_on_load(sys.modules[module].Config)
        self._intercept_loader(feed)
        self.loads.watch()
        script = Path(self.job["script"]).absolute()
        sys.argv = [str(script), self.job["config"], *arguments]
        before_parsing(self._pass_config_by_option)
        sys.path.insert(0, str(script.parent))
        runpy.run_path(str(script), run_name="__main__")
        raise RuntimeError(f"{self.job['script']} ended before it trained on a batch")

    def _pass_config_by_option(self, parser: argparse.ArgumentParser) -> None:
        """Most scripts take the config as their first argument, and some as an option."""
        flags = [flag for flag in _CONFIG_FLAGS if flag in parser._option_string_actions]
        if flags and sys.argv[1:2] == [self.job["config"]] and not parser._get_positional_actions():
            sys.argv.insert(1, flags[0])

    def _adjust_on_load(self, config_class: Any) -> None:
        load = config_class.fromfile

        def load_adjusted(filename: Any, *arguments: Any, **options: Any) -> Any:
            cfg = load(filename, *arguments, **options)
            if Path(filename).resolve() == Path(self.job["config"]).resolve():
                self._adjust(cfg)
            return cfg

        config_class.fromfile = staticmethod(load_adjusted)

    def _adjust(self, cfg: Any) -> None:
        self.cfg = cfg
        if not cfg.get("custom_imports"):
            for module in self.job["register"]:
                importlib.import_module(module)
        model = {key: cfg.get(key) for key in ("train_cfg", "test_cfg") if "data" in cfg}
        self.facts["model"] = dict(_leaves({**model, **cfg.get("model", {})}, "model"))
        self.facts["mixed_precision"] = _use_full_precision(cfg)
        self.facts["data"] = self.job.get("data") or datasets.available(cfg)
        self.loads.named = {section[key] for section, key in checkpoints.named_files(cfg)}
        plan = {"data": self.facts["data"], "weights": sorted(self.loads.named)}
        (self.work_dir / "plan.json").write_text(json.dumps(plan))
        self.facts["left_out"] = checkpoints.leave_out_absent(cfg) if self.job["left_out"] else []
        datasets.redirect(cfg, self.facts["data"], Path(self.job["shared"], "data"))
        _keep_local(cfg, self.work_dir)
        if self.job["old"] and "device" not in cfg:
            cfg["device"] = "cpu"  # late 2.x reads it, and earlier scripts do not set it
        if self.restart:
            self.restart.adjust(cfg)
        _use_fewer_regions(cfg)
        loop = cfg.get("runner") or cfg.get("train_cfg") or {}
        epochs = loop.get("max_epochs") or cfg.get("total_epochs")
        if isinstance(epochs, int) and epochs > 0:
            self.epoch_length = max(50, math.ceil(SCHEDULE_STEPS / epochs))
        self.epoch_length = self.job.get("epoch_length") or self.epoch_length
        self.facts["epoch_length"] = self.epoch_length

    def _intercept_loader(self, feed: Callable[[Session], Iterator[Any]]) -> None:
        iterate, count = DataLoader.__iter__, DataLoader.__len__

        def batches(loader: Any) -> Iterator[Any]:
            frames = tracing.callers()
            runners = list(filter(tracing.is_runner, (one.f_locals.get("self") for one in frames)))
            callers = {frame.f_code.co_name for frame in frames}
            if not runners or _is_for_testing(loader):
                yield from iterate(loader)
            elif callers & _BEFORE_TRAINING:
                # A hook's pass over all the data, as for statistics, would take an epoch.
                session = Session(runners[0], loader, frames, self.cfg)
                yield session.collate(session.calm_samples(0, session.smallest_batch))
            elif "call_hook" in callers:
                yield from iterate(loader)
            else:
                yield from feed(Session(runners[0], loader, frames, self.cfg))

        DataLoader.__iter__ = batches
        DataLoader.__len__ = lambda one: count(one) if _is_for_testing(one) else self.epoch_length


def _is_for_testing(loader: Any) -> bool:
    return bool(getattr(loader.dataset, "test_mode", False))


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, (list, tuple)) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{key}.{name}")
    else:
        yield key, value


def _use_full_precision(cfg: Any) -> bool:
    """The CPU has neither half precision nor SyncBN. Says if the config asked for the first."""
    for section in datasets.sections(cfg.get("model")):
        if section.get("type") in ("SyncBN", "MMSyncBN"):
            section["type"] = "BN"
            section.pop("stats_mode", None)
    asked = cfg.get("fp16") is not None
    if asked:
        cfg["fp16"] = None
    wrapper, hook = cfg.get("optim_wrapper") or {}, cfg.get("optimizer_config") or {}
    if wrapper.get("type") == "AmpOptimWrapper":
        asked, wrapper["type"] = True, "OptimWrapper"
        for key in ("loss_scale", "dtype", "use_fsdp"):
            wrapper.pop(key, None)
    if "Fp16" in hook.get("type", ""):
        asked, hook["type"] = True, hook["type"].replace("Fp16", "")
        for key in ("loss_scale", "coalesce", "bucket_size_mb", "distributed"):
            hook.pop(key, None)
    if hook.get("use_fp16"):
        asked, hook["use_fp16"] = True, False
    if (cfg.get("runner") or {}).get("type") == "EpochBasedRunnerAmp":
        cfg["runner"]["type"] = "EpochBasedRunner"
    return asked


def _use_fewer_regions(cfg: Any) -> None:
    """Regions and NMS cost by the box. Counts are divided, so that unequal ones stay unequal."""
    for section in datasets.sections([cfg.get(key) for key in ("model", "train_cfg", "test_cfg")]):
        candidates = section.get("nms_pre")
        if "score_thr" in section and isinstance(candidates, int) and candidates >= MANY_REGIONS:
            section["nms_pre"] //= 10
        for part in datasets.sections(
            [section.get(key) for key in ("rpn", "rpn_proposal", "rcnn")]
        ):
            for key in ("num", "nms_post", "max_num", "max_per_img"):
                if isinstance(part.get(key), int) and part[key] >= MANY_REGIONS:
                    part[key] //= 10


def _keep_local(cfg: Any, work_dir: Path) -> None:
    """Start from the first step, write to scratch, and tell no experiment tracker."""
    cfg["work_dir"] = str(work_dir)
    if cfg.get("resume"):
        cfg["resume"], cfg["load_from"] = False, None
    for key in ("resume_from", "auto_resume"):
        if cfg.get(key):
            cfg[key] = None
    for section, key in (("log_config", "hooks"), ("visualizer", "vis_backends")):
        if (cfg.get(section) or {}).get(key):
            kept = [one for one in cfg[section][key] if one.get("type") in _LOCAL_LOGGERS]
            cfg[section][key] = kept
    for section in datasets.sections([cfg.get("checkpoint_config"), cfg.get("default_hooks")]):
        section.pop("out_dir", None)
