"""The verdict on a step in two processes."""

from typing import Any

from codemods.verify.compare.pair import Pair, failure, some, stack_leads
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, failed, not_checked


def two_processes(pair: Pair) -> Verdict:
    value = pair.new_value("ranks")
    ranks = value["ranks"]
    if any(rank.get("usage") for rank in ranks):
        return not_checked("the training script does not take `--launcher pytorch`")
    broken = [rank for rank in ranks if "error" in rank]
    if large := [rank for rank in broken if rank.get("too_large")]:
        return not_checked(large[0]["error"])
    alone = (pair.new.get("steps") or {}).get("error")
    if any(rank["error"] == alone for rank in broken):  # the check of the losses judges that
        return not_checked("the step fails in the same way in one process")
    for kind in ("logged", "returned") if broken else ("logged",):
        if all(kind in rank for rank in ranks) and ranks[0][kind] != ranks[1][kind]:
            return _unequal_keys(pair, ranks[0][kind], ranks[1][kind])
    if broken and not all("unused" in rank for rank in ranks):
        # When one rank fails, the other only waits for it or reports that it is gone.
        causes = [rank for rank in broken if not _waits(rank)]
        return failure(causes[0]) if causes else _out_of_step(ranks)
    if not all("find_unused_parameters" in rank for rank in ranks):
        return not_checked("the script does not wrap the model in DistributedDataParallel")
    return _unused_parameters(pair, ranks, value.get("refused"))


def _waits(rank: Any) -> bool:
    return bool(rank.get("hung") or rank.get("in_collective") or "gloo" in rank["error"].lower())


def _out_of_step(ranks: list[Any]) -> Verdict:
    leads = []
    for number, rank in enumerate(ranks):
        leads.append(Lead(f"rank {number} stopped in {rank.get('innermost') or 'no call'}"))
        leads += stack_leads(rank, f"rank {number}, ")
    ending = "hang" if any(rank.get("hung") for rank in ranks) else "abort"
    detail = f"the ranks {ending}; each must make the same collective calls, whatever its batch"
    return failed(detail, *leads)


def _unequal_keys(pair: Pair, first: list[str], second: list[str]) -> Verdict:
    odd = [key for key in [*first, *second] if (key in first) != (key in second)]
    which = f"only one has {some(odd)}" if odd else "their order differs"
    detail = f"the ranks' loss keys are unequal, which hangs or aborts a run: {which}"
    return failed(detail, pair.keys.at("model", ": return the same losses for every batch"))


def _unused_parameters(pair: Pair, ranks: list[Any], refused: str | None) -> Verdict:
    unused = list(dict.fromkeys(ranks[0]["unused"] + ranks[1]["unused"]))
    when = "" if ranks[0]["unused"] or refused else " on a rank without boxes"
    found = f"no gradient reaches {plural(len(unused), 'parameter')}{when} ({some(unused)})"
    flag = ranks[0]["find_unused_parameters"]
    if when and unused and not flag and not ranks[1]["may_starve"]:
        return not_checked(
            f"{found}; no such batch was seen, but set find_unused_parameters if your data has any"
        )
    if unused and not flag:
        lead = pair.keys.at("find_unused_parameters", " must be True, and reach the wrapper")
        return failed(f"{found}, and find_unused_parameters is off", lead)
    if unused:
        detail = f"{found}; find_unused_parameters is on, as it must be"
    else:
        detail = "every parameter gets a gradient" + ("" if refused else ", also without boxes")
        detail += "; find_unused_parameters is on, and this step did not need it" if flag else ""
    if refused:
        detail += f"; a rank without boxes was not checked, as the model raises {refused}"
    return Verdict(Status.OK, f"equal loss keys; {detail}")
