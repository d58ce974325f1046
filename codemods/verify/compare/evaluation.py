"""The verdict on the validation metrics of the same detections."""

from codemods.verify.compare.keys import either_place
from codemods.verify.compare.pair import Pair, close, show, some
from migrate.report.outline import plural
from migrate.verify.checks import Status, Verdict, different, not_checked

FLOOR = 1.1e-3
"""Releases round to three digits or to four."""


def metrics(pair: Pair) -> Verdict | None:
    if (pair.old_value("built") or {}).get("validates") and not pair.new_value("built")[
        "validates"
    ]:
        lead = pair.keys.like("val_cfg", "val_dataloader", either_place("evaluation"))
        return different("validation during training", "runs", "does not run", lead)
    before = pair.old_value("evaluation")
    if not before:
        return _alone(pair)
    after = pair.new_value("evaluation")
    if after and before.keys().isdisjoint(after):
        return not_checked(f"they have other names: {some(before)}, and now {some(after)}")
    if wrong := [key for key in before if not close(before[key], after.get(key), 0, FLOOR)]:
        values = ({key: one.get(key, "absent") for key in wrong[:4]} for one in (before, after))
        lead = pair.keys.like(either_place("evaluation"))
        return different("on the same detections", show(next(values)), show(next(values)), lead)
    return Verdict(Status.SAME, f"{plural(len(before), 'metric')} on the same detections")


def _alone(pair: Pair) -> Verdict | None:
    """A project may expect results of its own design, so an error alone proves nothing."""
    result = pair.new.get("evaluation") or {}
    if "error" in result:
        return not_checked(f"made-up detections could not be scored: {result['error']}")
    if not result.get("value"):
        return not_checked("the evaluation returns no numbers")
    return Verdict(Status.OK, f"{some(result['value'])} (not compared)")
