"""Two steps of the real training loop, with all its hooks."""

from __future__ import annotations

from typing import Any, Generator

import numpy as np

from . import chance, guards, tracing
from .session import Session


def steps(session: Session, images: int) -> Generator[Any, None, dict[str, Any]]:
    """Both start from the same weights, so that a difference in one does not reach the other."""
    losses, update = watch_losses(session), _watch_update(session)
    layers, operators = tracing.watch_layers(session.named("modules")), tracing.watch_operators()
    guards.mend_gelu()
    first = session.collate(session.calm_samples(0, max(images, session.smallest_batch)))
    second = session.collate(session.calm_samples(1, session.smallest_batch))
    start = [one.detach().clone() for one in session.model.parameters()]
    for batch in (first, second):
        for parameter, value in zip(session.model.parameters(), start):
            parameter.data.copy_(value)
        with chance.fixed(chance.CALM, np.inf):
            yield batch
    return {"losses": losses, "gradients": update, "layers": layers, "operators": operators}


def watch_losses(session: Session) -> list[dict[str, float]]:
    """Filled with what each step logs."""
    runner, logged = session.runner, []
    call_hook = runner.call_hook

    def note(stage: str, **arguments: Any) -> None:
        if stage == "after_train_iter":
            values = arguments["outputs"] if arguments else runner.outputs["log_vars"]
            logged.append({key: float(value) for key, value in values.items() if "loss" in key})
        call_hook(stage, **arguments)

    runner.call_hook = note
    return logged


def _watch_update(session: Session) -> dict[str, float]:
    """Filled with the norm of each part's gradient as the optimizer gets it, after clipping."""
    norms: dict[str, float] = {}

    def watched(step: Any) -> Any:
        def note(*arguments: Any, **options: Any) -> Any:
            norms.clear()
            for name, parameter in session.model.named_parameters():
                if parameter.grad is not None:
                    part = name.partition(".")[0]
                    norms[part] = float(np.hypot(norms.get(part, 0), float(parameter.grad.norm())))
            return step(*arguments, **options)

        return note

    for optimizer in session.optimizers:
        optimizer.step = watched(optimizer.step)
    return norms
