"""What the training script built: parameters, optimizer groups and settings."""

from __future__ import annotations

from typing import Any

from . import tracing
from .session import Session, parts

_OPTIONS = ("lr", "weight_decay", "momentum", "betas", "eps", "nesterov", "amsgrad", "dampening")


def describe(session: Session) -> dict[str, Any]:
    adapted = getattr(session.model, "detector", None)
    layers = session.named("modules").values()
    used = [adapted, *layers, *parts(session.dataset), *session.runner._hooks]
    return {
        "parameters": {name: list(one.shape) for name, one in session.state().items()},
        "optimizer": _optimizer(session),
        "settings": _settings(session),
        "validates": bool(session.evaluation_hooks or getattr(session.runner, "_val_loop", None)),
        "methods": tracing.methods(used),
    }


def _optimizer(session: Session) -> dict[str, Any]:
    names = {id(one): name for name, one in session.model.named_parameters()}
    groups = {}
    for optimizer in session.optimizers:
        for group in optimizer.param_groups:
            # Schedules have already moved the rate and the momentum, and noted where they began.
            options = {k: group.get(f"initial_{k}", group[k]) for k in _OPTIONS if k in group}
            if "betas" in group and "initial_momentum" in group:
                options["betas"] = group["initial_momentum"], group["betas"][1]
            for one in group["params"]:
                if one.requires_grad and id(one) in names:
                    groups[names[id(one)]] = {"type": type(optimizer).__name__, **options}
    return groups


def _settings(session: Session) -> dict[str, Any]:
    dataset, progress = session.dataset, session.progress
    names = getattr(dataset, "metainfo", {}).get("classes") or getattr(dataset, "CLASSES", None)
    length = f"{progress.max_epochs} epochs" if session.by_epoch else f"{progress.max_iters} steps"
    return {
        "batch size": session.batch_size,
        "length": length,
        "training images": len(dataset),
        "classes": [names] if isinstance(names, str) else list(names or ()),
    }
