"""Where equal scores may have made the stacks differ, compare again with other weights.

A tie goes with the weights that caused it. A fault stays.
"""

from dataclasses import replace

from codemods.verify.compare.config import check_config
from codemods.verify.compare.numbers import is_undecided
from codemods.verify.measure import Bench, Job, Measured, Side
from codemods.verify.tree import Tree
from migrate.verify.checks import Check, Status, not_checked

_NUMBERS = ("losses", "gradients", "detections")


def settle_ties(
    bench: Bench, tree: Tree, old: Measured, side: Side, config: str, checks: list[Check]
) -> list[Check]:
    if not any(one.name == "losses" and is_undecided(one.verdict) for one in checks):
        return checks
    job = Job(config, new_only=(), seed=1)
    before = bench.measure(old.side, [job])
    after = bench.measure(side, [replace(job, baseline=before.configs[config])])
    second = {one.name: one for one in check_config(tree, config, before, after)}

    def settled(first: Check) -> Check:
        again = second.get(first.name) if first.name in _NUMBERS else None
        if not again or first.verdict.status is not Status.NOT_CHECKED:
            return first
        if again.verdict.status in (Status.SAME, Status.DIFFERENT):
            return again
        if is_undecided(first.verdict) and again.verdict == first.verdict:
            doubt = f"{first.verdict.detail}; but so it does with other weights, so look into it"
            return replace(first, verdict=not_checked(doubt))
        return first

    return list(map(settled, checks))
