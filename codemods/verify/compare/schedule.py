"""The verdict on the learning-rate and momentum curves."""

from typing import Any

from codemods.verify.compare.pair import Pair, close, show
from migrate.verify.checks import Status, Verdict, different

SHARE = 0.01
FLOOR = 1e-5
"""Of the base rate."""
_SECTIONS = "param_scheduler|lr_config|momentum_config|default_hooks.(lr|momentum)"
_WARM_UP = "(LinearLR|ConstantLR|ExponentialLR|QuadraticWarmupLR)|warmup"


def curves(pair: Pair) -> Verdict:
    old, new = pair.both("schedule")
    steps = len(old["curves"]["rate"])
    if steps != len(new["curves"]["rate"]):
        lead = pair.keys.like("max_epochs|max_iters")
        return different("the number of steps", steps, len(new["curves"]["rate"]), lead)
    for name in old["curves"]:
        before, after = (_shares(name, one["curves"][name]) for one in (old, new))
        wrong = [
            step for step in range(steps) if not close(before[step], after[step], SHARE, FLOOR)
        ]
        if wrong:
            return _difference(pair, name, wrong, old, new)
    epochs = f" in epochs of {old['epoch']}" if old["epoch"] else ""
    return Verdict(Status.SAME, f"each of {steps} steps{epochs}, within {SHARE:.0%}")


def _shares(name: str, values: list[float]) -> list[float]:
    """A momentum that is different throughout is the optimizer's difference."""
    return [1.0] * len(values) if name == "momentum" and len(set(values)) == 1 else values


def _difference(pair: Pair, name: str, wrong: list[int], old: Any, new: Any) -> Verdict:
    step, rates = wrong[0], old["curves"]["rate"]
    where = f"step {step}" + (f" (epoch {step // old['epoch'] + 1})" if old["epoch"] else "")
    if name == "momentum":
        patterns = [r"\w*Momentum\w*|momentum_config"]
    elif step < rates.index(max(rates)) or step == 0:
        patterns = [_WARM_UP]
    else:
        patterns = ["milestones|step", r"eta_min\w*|min_lr\w*", r"(?!Linear)\w+LR"]
    values = (
        one["curves"][name][step] * (one["base"] if name == "rate" else 1) for one in (old, new)
    )
    before, after = map(show, values)
    lead = pair.keys.like(*patterns, _SECTIONS, within=_SECTIONS) or pair.keys.at("param_scheduler")
    return different(f"the {name} at {len(wrong)} steps, from {where}", before, after, lead)
