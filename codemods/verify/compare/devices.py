"""The verdict on a step and a prediction on a simulated GPU."""

from codemods.verify.compare.pair import Pair
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, failed, not_checked


def one_device(pair: Pair) -> Verdict:
    if mixed := pair.new.value("mixed"):
        leads = [Lead(what, place) for place, what in mixed.items()]
        detail = f"on a GPU, torch would refuse {plural(len(mixed), 'line')} for mixing two devices"
        return failed(detail, *leads)
    result = pair.new.get("devices") or {"error": "the model does not run on the CPU"}
    if "error" in result:  # what fails on the CPU as well is reported by the other checks
        return not_checked(f"the simulation of a GPU stopped: {result['error']}")
    return Verdict(Status.OK, "a step and a prediction on a simulated GPU mix no devices")
