"""The learning rate at a step, as mmcv's hooks or mmengine's schedulers would set it.

Worked out in closed form, since the real ones need torch. A policy that is not here raises
LookupError, and is not drawn.
"""

import math
from collections.abc import Callable
from typing import Any

from migrate.api import Config

# How long an epoch is depends on the data, which planning does not read.
STEPS_AN_EPOCH = 1000


def rewritten_schedule(old: dict[str, Any], new: dict[str, Any]) -> list[dict[str, Any]]:
    """What decides the rate in each of two resolved configs; nothing if the policy stayed."""
    if not isinstance(old.get("lr_config"), dict) or old["lr_config"] == new.get("lr_config"):
        return []
    return [_schedule(Config("", one, shared=True).find) for one in (old, new)]


def _schedule(at: Callable[[str], Any]) -> dict[str, Any]:
    return {
        "rate": at("optim_wrapper.optimizer.lr") or at("optimizer.lr"),
        "epochs": at("train_cfg.max_epochs") or at("runner.max_epochs") or at("total_epochs"),
        "iterations": at("train_cfg.max_iters") or at("runner.max_iters"),
        "lr_config": at("lr_config"),
        "param_scheduler": at("param_scheduler"),
    }


def policy_name(schedule: dict[str, Any]) -> str:
    return str(schedule["lr_config"].get("policy"))


def total_steps(schedule: dict[str, Any]) -> int:
    return int(schedule["iterations"] or schedule["epochs"] * STEPS_AN_EPOCH)


def rate_at(schedule: dict[str, Any], step: int) -> float:
    if schedule["lr_config"]:
        return _hook_rate(schedule, step)
    schedulers = schedule["param_scheduler"] or []
    rate, scale = float(schedule["rate"]), 1.0
    for one in [schedulers] if isinstance(schedulers, dict) else schedulers:
        if "Momentum" not in one["type"]:
            rate, scale = _scheduled(one, schedule, step, rate, scale)
    return rate * scale


def _between(start: float, end: float, share: float, cosine: bool = False) -> float:
    return start + (end - start) * ((1 - math.cos(math.pi * share)) / 2 if cosine else share)


def _hook_rate(schedule: dict[str, Any], step: int) -> float:
    options, base = schedule["lr_config"], schedule["rate"]
    unit = STEPS_AN_EPOCH if options.get("by_epoch", True) and not schedule["iterations"] else 1
    time, length = step // unit, total_steps(schedule) // unit
    floor = options.get("min_lr") or options.get("target_lr") or 0
    floor = floor or base * (options.get("min_lr_ratio") or 0)
    gamma, power = options.get("gamma", 0.1), options.get("power", 1.0)
    every = options.get("step", [])
    drops = time // every if isinstance(every, int) else sum(time >= one for one in every)
    flat = round(length * options.get("start_percent", 0.75))
    policies: dict[str, Callable[[], float]] = {
        "fixed": lambda: base,
        "step": lambda: max(floor, base * gamma**drops),
        "exp": lambda: base * gamma**time,
        "inv": lambda: base * (1 + gamma * time) ** -power,
        "poly": lambda: floor + (base - floor) * (1 - time / length) ** power,
        "linearannealing": lambda: _between(base, floor, time / length),
        "cosineannealing": lambda: _between(base, floor, time / length, cosine=True),
        "flatcosineannealing": lambda: _between(
            base, floor, max(time - flat, 0) / (length - flat), cosine=True
        ),
    }
    policy = options["policy"].lower()
    rate = policies["cosineannealing" if policy in ("cosine", "cosineanealing") else policy]()
    warm = options.get("warmup_iters", 0) * (
        STEPS_AN_EPOCH if options.get("warmup_by_epoch") else 1
    )
    if not options.get("warmup") or step >= warm:
        return rate
    ratio = options.get("warmup_ratio", 0.1)
    factors = {
        "constant": ratio,
        "linear": _between(ratio, 1, step / warm),
        "exp": ratio ** (1 - step / warm),
    }
    return rate * factors[options["warmup"]]


def _scheduled(
    one: dict[str, Any], schedule: dict[str, Any], step: int, rate: float, scale: float
) -> tuple[float, float]:
    """Annealing schedulers move the rate toward a floor; the others multiply it."""
    in_epochs, smooth = one.get("by_epoch", True), one.get("convert_to_iter_based")
    stretch = STEPS_AN_EPOCH if smooth else 1
    unit = STEPS_AN_EPOCH if in_epochs and not smooth else 1
    begin = one.get("begin", 0) * stretch
    end = one["end"] * stretch if "end" in one else total_steps(schedule) // unit
    kind = one["type"].removesuffix("LR")
    if step // unit < begin:
        return rate, scale
    time, span = min(step // unit, end - 1) - begin, max(end - begin - 1, 1)
    floor = one.get("eta_min") or rate * (one.get("eta_min_ratio") or 0)
    if kind == "CosineAnnealing":
        period = one["T_max"] * stretch if one.get("T_max") else end - begin
        return _between(rate, floor, time / period, cosine=True), scale
    if kind == "Poly":
        return floor + (rate - floor) * (1 - time / span) ** one.get("power", 1.0), scale
    gamma = one.get("gamma", 0.1)
    factors: dict[str, Callable[[], float]] = {
        "Linear": lambda: _between(
            one.get("start_factor", 1 / 3), one.get("end_factor", 1), time / span
        ),
        "Constant": lambda: one.get("factor", 1 / 3) if time < span else 1,
        "MultiStep": lambda: gamma ** sum(time >= at * stretch for at in one["milestones"]),
        "Step": lambda: gamma ** (time // (one["step_size"] * stretch)),
        "Exponential": lambda: gamma**time,
    }
    return rate, scale * factors[kind]()
