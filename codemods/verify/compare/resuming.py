"""The verdict on a resumed run, against the one that wrote the checkpoint and went on."""

from codemods.verify.compare.keys import either_place
from codemods.verify.compare.pair import Pair, close, show, some
from migrate.verify.checks import Status, Verdict, failed, not_checked


def resumed_run(pair: Pair) -> Verdict:
    if not pair.new.value("steps"):
        return not_checked("no training step ran")
    straight, resumed = pair.new_value("uninterrupted"), pair.new_value("resumed")
    how = resumed["flag"] or "the config"
    if not resumed["flag"] and not resumed["position"]["step"]:
        return not_checked("the script has no --resume option, and the config does not resume it")
    lead = pair.keys.like(either_place("checkpoint_config"))
    if resumed["position"] != straight["position"]:
        places = show(resumed["position"]), show(straight["position"])
        return failed("by {}, it goes on at {} instead of {}".format(how, *places), lead)
    # No stack loads a buffer that only a forward pass makes, such as a feature kept for a loss.
    made_later = straight["weights"].keys() - pair.new_value("built")["parameters"].keys()
    for part, what in (("weights", "weights"), ("optimizer", "optimizer state")):
        kept = (key for key in straight[part] if key not in made_later)
        if lost := [key for key in kept if resumed[part].get(key) != straight[part][key]]:
            return failed(f"by {how}, it has other {what}: {some(lost)}", lead)
    for step, (wanted, found) in enumerate(zip(straight["rates"], resumed["rates"], strict=True)):
        if not close(wanted, found, 1e-4, 1e-12):
            both = next(one for one in zip(found, wanted, strict=False) if not close(*one, 1e-4))
            detail = "rate and momentum are {} instead of {}".format(*map(show, both))
            lead = pair.keys.like("param_scheduler|lr_config")
            return failed(f"by {how}, after {step} steps its {detail}", lead)
    return Verdict(Status.OK, f"by {how}: the step, weights, optimizer state and rates are kept")
