"""All the checks of one config."""

from collections.abc import Callable
from dataclasses import replace

from codemods.verify.compare import (
    built,
    devices,
    evaluation,
    inputs,
    numbers,
    overrides,
    ranks,
    resuming,
    schedule,
    weights,
)
from codemods.verify.compare.keys import Keys
from codemods.verify.compare.pair import NO_OLD, Pair, Settled
from codemods.verify.measure import Measured
from codemods.verify.tree import Tree
from migrate.verify.checks import Check, Verdict, not_checked

_CHECKS: dict[str, Callable[[Pair], Verdict | None]] = {
    "dataset class": built.dataset_class,
    "parameters": built.parameters,
    "settings": built.settings,
    "optimizer": built.optimizer,
    "learning rate": schedule.curves,
    "pretrained weights": weights.pretrained,
    "given checkpoint": weights.given,
    "old checkpoint": weights.old_checkpoint,
    "training input": inputs.training,
    "test input": inputs.testing,
    "losses": numbers.losses,
    "gradients": numbers.gradients,
    "detections": numbers.detections,
    "metrics": evaluation.metrics,
    "operators": numbers.operators,
    "overrides": overrides.called,
    "resuming": resuming.resumed_run,
    "devices": devices.one_device,
    "two processes": ranks.two_processes,
}


def check_config(tree: Tree, config: str, old: Measured | None, new: Measured) -> list[Check]:
    record = new.configs[config]
    if not record.get("start"):
        return [Check(config, "everything", not_checked("the stack or project does not import"))]
    pair = Pair(old.configs[config] if old else None, record, Keys(config, tree.resolved(config)))
    checks = [Check(config, "builds", _judge(built.start, pair) or not_checked("no result"))]
    if not record.value("start"):
        rest = not_checked("its training was not reached")
        return [*checks, Check(config, "everything else", rest)]
    said_already = None
    if old and (problem := old.why_not_started(config)):
        why = f"it does not start on the old interpreter, so nothing is compared: {problem}"
        checks.append(Check(config, "old project", not_checked(why)))
        pair, said_already = replace(pair, old=None), not_checked(NO_OLD)
    verdicts = {name: _judge(check, pair) for name, check in _CHECKS.items()}
    return checks + [
        Check(config, name, one) for name, one in verdicts.items() if one and one != said_already
    ]


def _judge(check: Callable[[Pair], Verdict | None], pair: Pair) -> Verdict | None:
    try:
        return check(pair)
    except Settled as early:
        return early.verdict
