"""Old and new learning-rate curves, as the points of two SVG lines."""

from dataclasses import dataclass

from migrate.plan import ScheduleChange
from migrate.scan.recogniser import toolbox_part

WIDTH, HEIGHT = 300, 100
POINTS = 240


@dataclass(frozen=True)
class Chart:
    configs: tuple[str, ...]
    policy: str
    old: str = ""
    new: str = ""
    top: float = 0.0
    length: str = ""
    largest_gap: float = 0.0
    """As a share of the highest rate."""


def chart(change: ScheduleChange) -> Chart:
    policies = toolbox_part("learning_rates")
    policy, rate_at = policies.policy_name(change.old), policies.rate_at
    try:
        total = policies.total_steps(change.old)
        # Closer together at the start, where the warm-up is.
        steps = sorted({int((total - 1) * (index / POINTS) ** 1.5) for index in range(POINTS + 1)})
        old, new = ([rate_at(side, step) for step in steps] for side in (change.old, change.new))
        top = max(*old, *new)
        lines = [
            " ".join(
                f"{step / total * WIDTH:.1f},{(1 - rate / top) * HEIGHT:.1f}"
                for step, rate in zip(steps, rates, strict=True)
            )
            for rates in (old, new)
        ]
    except (LookupError, TypeError, AttributeError, ArithmeticError, ValueError):
        return Chart(change.configs, policy)  # a policy of the project's own, or a part of a config
    length = f"{total} steps" if change.old["iterations"] else f"{change.old['epochs']} epochs"
    gap = max(abs(a - b) for a, b in zip(old, new, strict=True)) / top
    return Chart(change.configs, policy, lines[0], lines[1], top, length, gap)
