"""Which checkpoint each tensor of the model really holds when training starts.

A checkpoint that would have to be downloaded, or is absent, is replaced by one of marked values.
That still shows whether it is asked for, where it goes, and whether anything overwrites it.
"""

from __future__ import annotations

import re
import sys
from collections import OrderedDict
from pathlib import Path
from typing import Any, Callable, Iterator

import torch

from . import tracing
from .datasets import sections
from .session import Session

_LOADERS = ("mmcv.runner.checkpoint", "mmengine.runner.checkpoint")

_NAMING_KEYS = re.compile(r"pretrain|checkpoint|ckpt|load_from")
_SUFFIXES = (".pth", ".pth.tar", ".ckpt")


class StandIn(OrderedDict):  # type: ignore[type-arg]
    """Serves a loader that expects bare tensors, and one that expects them under a key."""

    def __missing__(self, key: str) -> Any:
        if key not in ("state_dict", "model"):
            raise KeyError(key)
        return OrderedDict(self)


def named_files(cfg: Any) -> Iterator[tuple[Any, str]]:
    """Each section and key with which a config names weights."""
    for section in (cfg, *sections(cfg.get("model"))):
        for key, value in section.items():
            is_named = _NAMING_KEYS.search(str(key)) and "type" not in key
            in_model = section is not cfg
            if isinstance(value, str) and (is_named or (in_model and value.endswith(_SUFFIXES))):
                yield section, key


def leave_out_absent(cfg: Any) -> list[str]:
    """For a loader that no stand-in satisfies. Returns the files that are no longer named."""
    absent = [(one, key) for one, key in named_files(cfg) if not Path(one[key]).is_file()]
    files = sorted({section[key] for section, key in absent})
    for section, key in absent:
        section[key] = None
    for section in sections(cfg.get("model")):
        if any(one.get("checkpoint", "") is None for one in sections(section.get("init_cfg"))):
            section["init_cfg"] = None
    return files


class Loads:
    def __init__(self) -> None:
        self.named: set[str] = set()
        """The weights that the config names."""
        self._is_loading = False
        self._loads: list[dict[str, Any]] = []
        self._marks = 0

    def watch(self) -> None:
        for module in filter(None, map(sys.modules.get, _LOADERS)):
            if hasattr(module, "CheckpointLoader"):
                loader = module.CheckpointLoader
                loader.load_checkpoint = staticmethod(self._watched(loader.load_checkpoint))
            else:
                module._load_checkpoint = self._watched(module._load_checkpoint)  # type: ignore[attr-defined]
        for module, name in ((torch, "load"), (torch.hub, "load_state_dict_from_url")):
            setattr(module, name, self._watched_if_named(getattr(module, name)))

    def arrivals(self, session: Session) -> list[dict[str, Any]]:
        """For each load: the parameters that hold its values, and those that hold nobody's."""
        parameters = session.named("parameters")
        digests = {name: _digest(one) for name, one in parameters.items()}
        loaded = {digest for load in self._loads for digest in load["digests"]}
        found: dict[str, Any] = {}
        for load in self._loads:
            meant = {id(one) for one in load["target"].parameters()}
            names = [name for name, one in parameters.items() if id(one) in meant]
            # Weights that start constant match by chance, and say nothing either way.
            names = [name for name in names or parameters if digests[name] is not None]
            entry = found.setdefault(load["source"], {"arrived": [], "missing": []})
            entry["arrived"] += [name for name in names if digests[name] in load["digests"]]
            entry["missing"] += [name for name in names if digests[name] not in loaded]
            entry.update({key: load[key] for key in ("source", "absent", "keys")})
        return list(found.values())

    def load_into(self, session: Session, path: str) -> dict[str, Any]:
        """Load a checkpoint the way `load_from` does."""
        self._loads.clear()
        session.runner.load_checkpoint(path)
        return self.arrivals(session)[0]

    def _watched_if_named(self, load: Callable[..., Any]) -> Callable[..., Any]:
        """Projects also call torch's loaders themselves, and not only for weights."""

        def choose(*arguments: Any, **options: Any) -> Any:
            if arguments and str(arguments[0]) in self.named:
                return self._watched(lambda *_: load(*arguments, **options))(arguments[0])
            return load(*arguments, **options)

        return choose

    def _watched(self, load: Callable[..., Any]) -> Callable[..., Any]:
        def watched(filename: Any, map_location: Any = None, *rest: Any, **options: Any) -> Any:
            target, prefix = _asking_module()
            if target is None or self._is_loading:
                return load(filename, "cpu", *rest, **options)
            if torch.distributed.is_initialized():
                # Only the first rank tries a download, and the others would wait for it.
                return self._stand_in(target, prefix)
            absent, self._is_loading = None, True
            try:
                content = load(filename, "cpu", *rest, **options)
            except OSError as error:
                if Path(filename).is_file():
                    raise
                absent = "was not downloaded" if "://" in str(filename) else "does not exist"
                if "://" in str(filename) and "switched off" not in str(error):
                    absent = f"could not be downloaded ({error})"
                content = self._stand_in(target, prefix)
            finally:
                self._is_loading = False
            state = _state(content)
            digests = set(map(_digest, state.values())) - {None}
            facts = dict(source=str(filename), absent=absent, keys=list(state)[:2000])
            self._loads.append(dict(facts, target=target, digests=digests))
            return content

        return watched

    def _stand_in(self, target: Any, prefix: str) -> dict[str, Any]:
        while isinstance(getattr(target, "module", None), torch.nn.Module):
            target = target.module
        state = StandIn()
        for name, tensor in target.state_dict().items():
            state[prefix + name] = marked = tensor.clone()
            if marked.is_floating_point() and marked.numel() > 1:
                self._marks += 1
                marked.view(-1)[:2] = torch.tensor([0.01 + self._marks * 1e-6, 0.02])
        return state


def _asking_module() -> tuple[Any, str]:
    prefix = ""
    for frame in tracing.callers():
        local = frame.f_locals
        if frame.f_code.co_name == "_load_checkpoint_with_prefix":
            prefix = local["prefix"].rstrip(".") + "."
        candidates = [local.get(name) for name in ("model", "module", "self")]
        if tracing.is_runner(local.get("self")):
            candidates.append(local["self"].model)
        for candidate in candidates:
            if isinstance(candidate, torch.nn.Module):
                return candidate, prefix
    return None, prefix


def _state(content: Any) -> dict[str, Any]:
    for key in ("state_dict", "model"):
        if isinstance(content, dict) and isinstance(content.get(key), dict):
            content = content[key]
    return {k: v for k, v in content.items() if torch.is_tensor(v)} if content else {}


def _digest(tensor: Any) -> tuple[float, ...] | None:
    """The same however a loader renames, reorders or transposes; None for a constant tensor."""
    values = tensor.detach().float()
    if not values.numel() or values.min() == values.max():
        return None
    total = float(values.sum(dtype=torch.float64))
    return values.numel(), float(values.min()), float(values.max()), round(total, 7)
