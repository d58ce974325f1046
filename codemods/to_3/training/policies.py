"""mmcv's learning-rate and momentum policies, as mmengine's schedulers."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from codemods.mmdet.learning_rates import STEPS_AN_EPOCH
from codemods.to_3.config_helpers import picked
from migrate.api import derived

Scheduler = dict[str, Any]


@dataclass
class Schedule:
    """An `lr_config` or `momentum_config`, with what its translation needs to know."""

    options: dict[str, Any]
    #: "LR" or "Momentum", as in the names of mmengine's schedulers.
    target: str
    epoch_loop: bool
    #: In the loop's own unit.
    length: Any
    #: The optimizer's own rate or momentum, if known.
    initial: Any
    #: What could not be kept exactly.
    caveats: list[str] = field(default_factory=list)

    @property
    def policy(self) -> str:
        name = str(self.options.get("policy"))
        return name.title() if name.islower() else name

    @property
    def by_epoch(self) -> bool:
        default = self.policy not in ("Cyclic", "OneCycle")
        return self.epoch_loop and bool(self.options.get("by_epoch", default))

    @property
    def smoothed(self) -> bool:
        """It changes every iteration, over a run whose length is known only in epochs."""
        return self.epoch_loop and not self.by_epoch

    def stepped(self, name: str, **arguments: Any) -> Scheduler:
        """A scheduler whose arguments count in the policy's own unit."""
        return dict(type=name + self.target, by_epoch=self.by_epoch, **arguments)

    def spanning(self, name: str, **arguments: Any) -> Scheduler:
        """A scheduler whose arguments count in the loop's unit."""
        smooth = {"convert_to_iter_based": True} if self.smoothed else {}
        return dict(type=name + self.target, by_epoch=self.epoch_loop, **arguments, **smooth)

    def floor(self) -> dict[str, Any]:
        word = self.target.lower()
        found = picked(self.options, eta_min=f"min_{word}", eta_min_ratio=f"min_{word}_ratio")
        return {name: value for name, value in found.items() if value is not None}

    def share(self, part: float, whole: Any) -> Any:
        return round(part * whole, 6) if self.smoothed else int(part * whole)

    def through_last_step(self) -> Any:
        return self.length if self.smoothed else _one_more(self.length)


def _one_more(steps: Any) -> Any:
    """mmengine's ramps reach their last value at `end - 1`."""
    return derived(steps + 1, steps, "{} + 1")


def _step(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    step, gamma = options["step"], options.get("gamma", 0.1 if schedule.target == "LR" else 0.5)
    lowest = schedule.floor().get("eta_min")
    steps = len(step) if isinstance(step, list | tuple) else None
    if lowest and not (steps and schedule.initial and schedule.initial * gamma**steps >= lowest):
        schedule.caveats.append("mmengine's step schedulers have no lower bound")
    factor = {"gamma": gamma} if "gamma" in options or schedule.target != "LR" else {}
    if steps is None:
        return [schedule.stepped("Step", step_size=step, **factor)]
    return [schedule.stepped("MultiStep", milestones=step, **factor)]


def _poly(schedule: Schedule) -> list[Scheduler]:
    arguments = picked(schedule.options, "power", eta_min="min_lr")
    return [schedule.spanning("Poly", **arguments, end=schedule.through_last_step())]


def _linear(schedule: Schedule) -> list[Scheduler]:
    floor, end = schedule.floor(), schedule.through_last_step()
    if "eta_min" in floor:
        return [schedule.spanning("Poly", power=1.0, **floor, end=end)]
    return [
        schedule.spanning("Linear", start_factor=1.0, end_factor=floor["eta_min_ratio"], end=end)
    ]


def _cosine(schedule: Schedule) -> list[Scheduler]:
    return [schedule.spanning("CosineAnnealing", T_max=schedule.length, **schedule.floor())]


def _flat_cosine(schedule: Schedule) -> list[Scheduler]:
    begin = schedule.options.get("start_percent", 0.75) * schedule.length
    begin = round(begin, 6) if schedule.smoothed else round(begin)
    span = round(schedule.length - begin, 6)
    return [schedule.spanning("CosineAnnealing", begin=begin, T_max=span, **schedule.floor())]


def _cosine_restart(schedule: Schedule) -> list[Scheduler]:
    arguments, floor = picked(schedule.options, "periods", "restart_weights"), schedule.floor()
    weights = arguments.get("restart_weights", [1])
    # mmcv weighs the height above the floor, mmengine the whole rate.
    ratio = floor.get("eta_min_ratio")
    if ratio is None and schedule.initial:
        ratio = floor.get("eta_min", 0) / schedule.initial
    if ratio and any(weight != 1 for weight in weights):
        arguments["restart_weights"] = [round(ratio + w * (1 - ratio), 10) for w in weights]
    return [schedule.stepped("CosineRestart", **arguments, **floor)]


def _arc(schedule: Schedule, begin: Any, end: Any, start: float, stop: float) -> Scheduler:
    """Half a cosine between two multiples of the initial value."""
    begin, end = round(begin, 6), round(end, 6)
    return schedule.spanning(
        "CosineRestart",
        begin=begin,
        end=end,
        periods=[round(end - begin, 6)],
        restart_weights=[start],
        eta_min_ratio=stop,
    )


def _note_linear_arcs(schedule: Schedule) -> None:
    if schedule.options.get("anneal_strategy") == "linear":
        schedule.caveats.append("its straight ramps become cosines between the same values")


def _cyclic(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    ratios = options.get(
        "target_ratio", (10, 1e-4) if schedule.target == "LR" else (0.85 / 0.95, 1)
    )
    peak, *rest = ratios if isinstance(ratios, list | tuple) else [ratios]
    last = rest[0] if rest else peak / 1e5
    cycles = options.get("cyclic_times", 1)
    period = schedule.length / cycles if schedule.smoothed else schedule.length // cycles
    rise = schedule.share(options.get("step_ratio_up", 0.4), period)
    _note_linear_arcs(schedule)
    arcs = []
    for cycle in range(min(cycles, 100)):
        scale, begin = options.get("gamma", 1) ** cycle, cycle * period
        top = peak if scale == 1 else 1 - scale + peak * scale
        arcs += [_arc(schedule, begin, begin + rise, 1, top)] if rise else []
        arcs.append(_arc(schedule, begin + rise, begin + period, top, last))
    if cycles > 100:
        schedule.caveats.append("only its first 100 cycles are written out")
    return arcs


def _one_cycle(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    if schedule.target == "Momentum":
        return _one_cycle_momentum(schedule)
    shape = ("pct_start", "anneal_strategy", "div_factor", "final_div_factor", "three_phase")
    arguments = picked(options, *shape, eta_max="max_lr")
    if options.get("warmup"):
        schedule.caveats.append("`OneCycleLR` overrides the warm-up")
    if options.get("total_steps"):
        return [schedule.stepped("OneCycle", total_steps=options["total_steps"], **arguments)]
    return [schedule.spanning("OneCycle", total_steps=schedule.length, **arguments)]


def _one_cycle_momentum(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    high = options.get("max_momentum", 0.95) / schedule.initial
    low = options.get("base_momentum", 0.85) / schedule.initial
    turn = schedule.share(options.get("pct_start", 0.3), schedule.length)
    end = 2 * turn if options.get("three_phase") else schedule.length
    _note_linear_arcs(schedule)
    return [_arc(schedule, 0, turn, high, low), _arc(schedule, turn, end, low, high)]


def _yolox(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    warm = options.get("warmup_iters", 0) if options.get("warmup") else 0
    in_epochs = bool(options.get("warmup_by_epoch"))
    begin, end = warm if in_epochs else 0, schedule.length - options["num_last_epochs"]
    if warm and (not in_epochs or options.get("warmup_ratio", 0.1) != 1):
        schedule.caveats.append("its warm-up is kept only roughly")
    ramp = dict(type="QuadraticWarmupLR", by_epoch=in_epochs, end=warm)
    ramp |= {"convert_to_iter_based": True} if in_epochs else {}
    cosine = schedule.spanning(
        "CosineAnnealing", begin=begin, end=end, T_max=end - begin, **schedule.floor()
    )
    return [ramp, cosine] if warm else [cosine]


def _warmup(schedule: Schedule) -> list[Scheduler]:
    options = schedule.options
    kind, steps = options.get("warmup"), options.get("warmup_iters", 0)
    if not kind or not steps or schedule.policy in ("YOLOX", "OneCycle"):
        return []
    if schedule.target == "Momentum":
        schedule.caveats.append("mmengine cannot warm momentum up from above")
        return []
    ratio, in_epochs = options.get("warmup_ratio", 0.1), bool(options.get("warmup_by_epoch"))
    if ratio == 1:
        return []
    span = dict(by_epoch=False, end=_one_more(steps))
    if in_epochs:
        span = dict(by_epoch=True, end=steps, convert_to_iter_based=True)
    if kind == "linear":
        return [dict(type="LinearLR", start_factor=ratio, **span)]
    if kind == "constant":
        return [dict(type="ConstantLR", factor=ratio, **span)]
    if in_epochs:
        schedule.caveats.append("its exponential warm-up now rises once an epoch")
    # A ConstantLR of one step scales the rate and never restores it.
    return [
        dict(type="ConstantLR", factor=ratio, by_epoch=False, end=1),
        dict(
            type="ExponentialLR",
            gamma=ratio ** (-1 / steps),
            by_epoch=in_epochs,
            end=_one_more(steps),
        ),
    ]


def _note_drift(schedule: Schedule, main: Scheduler) -> None:
    """mmengine anneals the warming rate toward the whole floor, and the surplus stays."""
    options, floor = schedule.options, schedule.floor()
    lowest = floor.get("eta_min_ratio") or floor.get("eta_min", 0) / (schedule.initial or math.inf)
    if not lowest or main.get("begin") or not main["type"].startswith(("CosineAnn", "Poly")):
        return
    epoch = STEPS_AN_EPOCH if schedule.epoch_loop else 1
    warm = options["warmup_iters"] * (epoch if options.get("warmup_by_epoch") else 1)
    unit, ratio = epoch if schedule.by_epoch else 1, options.get("warmup_ratio", 0.1)

    def fallen(step: int) -> float:
        share = min(step / (schedule.length * epoch), 1)
        if main["type"].startswith("Poly"):
            return 1 - (1 - share) ** main.get("power", 1.0)
        return (1 - math.cos(math.pi * share)) / 2

    def factor(step: int) -> float:
        ramps = dict(linear=ratio + (1 - ratio) * step / warm, exp=ratio ** (1 - step / warm))
        return ramps.get(options["warmup"], ratio)

    steps = range(unit, warm, unit)
    drift = lowest * sum((fallen(n) - fallen(n - unit)) * (1 / factor(n) - 1) for n in steps)
    if drift > 0.001:
        schedule.caveats.append(
            f"it anneals during its warm-up, which leaves the rates about {drift:.1%} higher"
        )


_POLICIES: dict[str, Callable[[Schedule], list[Scheduler]]] = {
    "Fixed": lambda schedule: [],
    "Step": _step,
    "Exp": lambda schedule: [schedule.stepped("Exponential", gamma=schedule.options["gamma"])],
    "Poly": _poly,
    "LinearAnnealing": _linear,
    "CosineAnnealing": _cosine,
    "CosineAnealing": _cosine,  # as mmcv spelled it until 1.0
    "Cosine": _cosine,
    "FlatCosineAnnealing": _flat_cosine,
    "CosineRestart": _cosine_restart,
    "Cyclic": _cyclic,
    "OneCycle": _one_cycle,
    "YOLOX": _yolox,
}
_NEED_NO_LENGTH = ("Fixed", "Step", "Exp", "CosineRestart")


def translate(schedule: Schedule) -> list[Scheduler] | None:
    """None if mmengine has no such policy, or the config lacks something that it needs."""
    if schedule.policy not in _POLICIES:
        return None
    if schedule.length is None and schedule.policy not in _NEED_NO_LENGTH:
        return None
    if "target_lr" in schedule.options:  # the floor's name before mmcv 0.5
        schedule.options.setdefault("min_lr", schedule.options["target_lr"])
    try:
        main, warmup = _POLICIES[schedule.policy](schedule), _warmup(schedule)
    except (KeyError, TypeError, ZeroDivisionError):
        return None
    if warmup and main:
        with suppress(TypeError):  # a value that only a run knows
            _note_drift(schedule, main[0])
    # These set the rate outright when they start, so the warm-up has to act after them.
    outright = schedule.policy in ("CosineRestart", "Cyclic")
    return [*main, *warmup] if outright else [*warmup, *main]


def old_options(schedulers: Any) -> dict[str, Any] | None:
    """The `lr_config` behind the commonest schedulers, for an old child of a migrated base."""
    options: dict[str, Any] = {"policy": "fixed"}
    for one in schedulers:
        kind, smooth = one.get("type"), bool(one.get("convert_to_iter_based"))
        if kind in ("LinearLR", "ConstantLR") and "end" in one and "warmup" not in options:
            options["warmup"] = kind.removesuffix("LR").lower()
            options["warmup_ratio"] = one.get("start_factor", one.get("factor", 1 / 3))
            options["warmup_iters"] = one["end"] - (not smooth)
            options["warmup_by_epoch"] = smooth
            continue
        policy = {"MultiStepLR": "step", "CosineAnnealingLR": "CosineAnnealing", "PolyLR": "poly"}
        if kind not in policy or options["policy"] != "fixed" or one.get("begin"):
            return None
        options |= {"policy": policy[kind], "by_epoch": one.get("by_epoch", True) and not smooth}
        options |= picked(
            one, "gamma", "power", step="milestones", min_lr="eta_min", min_lr_ratio="eta_min_ratio"
        )
    return options
