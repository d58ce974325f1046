"""Verdicts on what the model computes from the same weights."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from codemods.verify.compare import inputs, overrides
from codemods.verify.compare.keys import either_place
from codemods.verify.compare.pair import Pair, Settled, close, show
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, different, failed, not_checked

LOSS_SHARE, LOSS_FLOOR = 1e-3, 1e-5
GRADIENT_SHARE = 0.02
SCORE, PIXELS, AREA_SHARE = 1e-3, 0.1, 0.01
_TIES = "which equal scores can cause"
_DATA_KEYS = ("data_preprocessor", "init_cfg", "pretrained", "_scope_")


def losses(pair: Pair) -> Verdict:
    new = pair.new_value("steps")["losses"]
    if pair.old_value("steps") is None:
        if not all(map(math.isfinite, new[-1].values())):
            return failed(f"not finite: {show(new[-1])}", pair.keys.at("model"))
        return _uncompared(
            pair, "steps", f"two training steps run; loss {show(new[-1].get('loss'))}"
        )
    old = _comparable(pair, "steps")[0]["losses"]
    if not any(all(map(math.isfinite, one.values())) for one in old):
        return not_checked("the old losses are not finite with random weights")
    wrong = list(map(unequal_losses, old, new))
    if all(wrong):
        before, after = ({key: one[0].get(key, "absent") for key in wrong[0]} for one in (old, new))
        return different("in both batches", show(before), show(after), *_leads(pair, "steps"))
    if any(wrong):
        keys = ", ".join(wrong[0] or wrong[1])
        return not_checked(f"one batch agrees and the other differs in {keys}, {_TIES}")
    return Verdict(
        Status.SAME, f"{plural(len(new[0]), 'term')} in 2 batches; loss {show(new[0].get('loss'))}"
    )


def is_undecided(verdict: Verdict) -> bool:
    return verdict.detail.endswith(_TIES)


def unequal_losses(old: dict[str, float], new: dict[str, float]) -> list[str]:
    """A term that is logged as zero equals one that is left out."""
    keys = dict.fromkeys([*old, *new])
    return [k for k in keys if not close(old.get(k, 0), new.get(k, 0), LOSS_SHARE, LOSS_FLOOR)]


def gradients(pair: Pair) -> Verdict:
    old, new = _comparable(pair, "steps")
    if unequal_losses(old["losses"][1], new["losses"][1]):
        return not_checked("the losses of that step differ")
    old, new = old["gradients"], new["gradients"]
    if not old and not new:
        return not_checked("neither stack updates the weights in its second step")
    if pair.new_value("start")["converted"]:  # parameters may have moved between parts
        old, new = ({"all": math.hypot(*norms.values())} for norms in (old, new))
    parts = dict.fromkeys([*old, *new])
    wrong = [p for p in parts if not close(old.get(p, 0), new.get(p, 0), GRADIENT_SHARE, 1e-6)]
    if not wrong:
        return Verdict(Status.SAME, "their norms as the optimizer gets them, part by part")
    lead: Lead | None = pair.keys.at(f"model.{wrong[0]}")
    if len(wrong) == len(parts):
        clipping = either_place("optimizer_config.grad_clip")
        lead = pair.keys.like(clipping, "accumulative_counts", "optim_wrapper|optimizer_config")
    before, after = (show({part: one.get(part, 0) for part in wrong}) for one in (old, new))
    return different("their norms as the optimizer gets them", before, after, lead)


def detections(pair: Pair) -> Verdict:
    new = pair.new_value("predictions")["images"]
    if pair.old_value("predictions") is None:
        return _uncompared(pair, "predictions", f"prediction runs; {sum(map(len, new))} detections")
    old = _comparable(pair, "predictions")[0]["images"]
    images = [both for both in map(contested, old, new) if any(both)]
    if not images:
        return not_checked("neither stack detects anything with random weights")
    wrong = [(unmatched(before, after), unmatched(after, before)) for before, after in images]
    if all(map(any, wrong)):
        before, (gone, added) = images[0][0], wrong[0]
        detail = f"in one image, {len(gone)} of {len(before)} are gone and {len(added)} are new"
        return different(detail, _best(gone), _best(added), *_leads(pair, "predictions"))
    if any(map(any, wrong)):
        count = sum(max(map(len, one)) for one in wrong)
        return not_checked(f"one image agrees and the other differs in {count} detections, {_TIES}")
    total = sum(len(after) for _, after in images)
    return Verdict(Status.SAME, f"{total} in {plural(len(images), 'image')}")


def contested(old: list[Any], new: list[Any]) -> tuple[list[Any], list[Any]]:
    """Without boxes that have no area: 3.x drops them, and fills their places from further down."""
    empty = [one for one in [*old, *new] if _has_no_area(one)]
    lowest = -math.inf
    if empty and len(old) == len(new):
        lowest = max(min(one["score"] for one in found) for found in (old, new)) + SCORE
    kept = (
        [one for one in found if one not in empty and one["score"] > lowest] for found in (old, new)
    )
    return next(kept), next(kept)


def _has_no_area(one: Any) -> bool:
    box = one["box"]
    is_box = isinstance(one["label"], int) and len(box) == 4
    is_only_a_mask = one["area"] is not None and not any(box)
    return is_box and not is_only_a_mask and (box[2] <= box[0] or box[3] <= box[1])


def unmatched(these: list[Any], those: list[Any]) -> list[Any]:
    def matches(one: Any, other: Any) -> bool:
        return (
            one["label"] == other["label"]
            and close(one["score"], other["score"], SCORE, SCORE)
            and close(one["box"], other["box"], 0, PIXELS)
            and close(one["area"], other["area"], AREA_SHARE, 3)
        )

    return [one for one in these if not any(matches(one, other) for other in those)]


def _best(found: list[Any]) -> str:
    if not found:
        return "none"
    best = max(found, key=lambda one: one["score"])
    return show({key: value for key, value in best.items() if value is not None})


def operators(pair: Pair) -> Verdict | None:
    """A setting such as the NMS offset changes few results, and may change none of those tried."""
    if not pair.old:
        return None
    calls = [pair.both(probe) for probe in ("steps", "predictions") if pair.new.value(probe)]
    old, new = ([call for one in calls for call in one[side]["operators"]] for side in (0, 1))
    if changed := next(_changed_settings(old, new), None):
        name, before, after, place = changed
        keys = [*_changed_keys(pair, "steps"), *_changed_keys(pair, "predictions")]
        leads = [one for one in keys if any(key in one.what for key in after)]
        called = Lead(f"the call of {name}", place) if place else None
        return different(f"the settings of {name}", show(before), show(after), *leads, called)
    shared = sorted({one["name"] for one in old} & {one["name"] for one in new})
    return Verdict(Status.SAME, f"the settings of {', '.join(shared)}") if shared else None


def _changed_settings(old: list[Any], new: list[Any]) -> Iterator[tuple[str, Any, Any, Any]]:
    """Only calls that were replaced by others count; one stack may skip a call on empty input."""

    def changes(before: Any, after: Any) -> list[str]:
        was, now = before["settings"], after["settings"]
        return [key for key in was if key in now and was[key] != now[key]]

    def alone(these: list[Any], those: list[Any], name: str) -> list[Any]:
        mine, others = ([one for one in calls if one["name"] == name] for calls in (these, those))
        return [one for one in mine if all(changes(one, other) for other in others)]

    for name in dict.fromkeys(one["name"] for one in new):
        gone, added = alone(old, new, name), alone(new, old, name)
        if gone and added:
            after = added[0]
            before = min(gone, key=lambda one: len(changes(one, after)))
            values = (
                {k: one["settings"][k] for k in changes(before, after)} for one in (before, after)
            )
            yield name, next(values), next(values), after["place"]


def _uncompared(pair: Pair, probe: str, detail: str) -> Verdict:
    if pair.old:
        return not_checked(f"{detail}, but {pair.why_no_old(probe)}")
    return Verdict(Status.OK, f"{detail} (not compared)")


def _comparable(pair: Pair, probe: str) -> tuple[Any, Any]:
    old, new = pair.both(probe)
    if pair.old and "error" in (pair.old.get("weights") or {}):
        raise Settled(not_checked(pair.why_no_old("weights")))
    before, after = (one["parameters"] for one in pair.both("built"))
    converted = pair.new_value("start")["converted"]
    if not converted and any(before.get(name) != shape for name, shape in after.items()):
        raise Settled(not_checked("the parameters differ, so the weights cannot be the same"))
    return old, new


def _leads(pair: Pair, probe: str) -> list[Lead | None]:
    """Likeliest first: the input, the model's config, an override, an operator, a layer."""
    with suppress(Settled):
        if fed := inputs.leads(pair, "train" if probe == "steps" else "test"):
            return [*fed]
    old, new = pair.both(probe)
    leads: list[Lead | None] = [*_changed_keys(pair, probe), *overrides.leads(pair)]
    for name, before, after, place in _changed_settings(old["operators"], new["operators"]):
        leads.append(Lead(f"{name} gets {show(after)}, and got {show(before)}", place))
    return [*leads[:3], _first_changed_layer(pair, old["layers"], new["layers"], probe)]


def _changed_keys(pair: Pair, probe: str) -> Iterator[Lead]:
    old, new = (one["model"] for one in pair.both("start"))
    unrelated = {*_DATA_KEYS, "test_cfg" if probe == "steps" else "train_cfg"}
    keys = [key for key in old if unrelated.isdisjoint(key.split("."))]
    for key in keys:
        if key in new and old[key] != new[key]:
            yield pair.keys.at(key, f" is {new[key]}, and was {old[key]}")
    for key in keys:
        if key not in new and old[key] is not None:
            yield pair.keys.at(key, f" is gone, and was {old[key]}")


def _first_changed_layer(pair: Pair, old: Any, new: Any, probe: str) -> Lead:
    for name in (name for name in new if name in old):
        was, now = ([one[name]["size"], one[name]["level"]] for one in (old, new))
        if not close(was, now, 1e-3, 1e-6):
            what = " is the first layer whose output differs"
            place = new[name]["place"]
            return Lead(name + what, place) if place else pair.keys.at(f"model.{name}", what)
    key = "model.train_cfg" if probe == "steps" else "model.test_cfg"
    return pair.keys.at(key, ", or the code after the layers: their outputs agree")
