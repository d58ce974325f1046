"""Methods of the project's classes that the old stack called and the new one never does."""

from codemods.verify.compare.pair import Pair, some
from codemods.verify.measure import Record
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, different, not_checked

_TRACED = ("start", "training_input", "test_input", "steps", "predictions")


def called(pair: Pair) -> Verdict | None:
    if not (pair.new.value("built") or {}).get("methods"):
        return None
    pair.both("built")
    ran, skipped = _ran_and_skipped(pair)
    if skipped:
        detail = f"never called any more: {some(skipped)}"
        return different(detail, "called", "not called", *leads(pair))
    if not ran:
        return not_checked("none of the methods that the old stack called is still there")
    return Verdict(Status.SAME, f"{plural(len(ran), 'method')} that ran before still run")


def leads(pair: Pair) -> list[Lead]:
    skipped = _ran_and_skipped(pair)[1]
    return [Lead(f"{name} is never called", place) for name, place in skipped.items()][:5]


def _ran_and_skipped(pair: Pair) -> tuple[list[str], dict[str, str]]:
    if not pair.old:
        return [], {}
    probes = [probe for probe in _TRACED if pair.old.value(probe) and pair.new.value(probe)]
    old, new = _methods(pair.old), _methods(pair.new)
    before, after = _places(pair.old, probes), _places(pair.new, _TRACED)
    expected = [name for name in new if name in old and old[name] in before]
    skipped = {name: new[name] for name in sorted(expected) if new[name] not in after}
    return [name for name in expected if name not in skipped], skipped


def _methods(record: Record) -> dict[str, str]:
    found = (record.value(probe) or {} for probe in ("built", "test_input"))
    return {name: place for one in found for name, place in one.get("methods", {}).items()}


def _places(record: Record, probes: tuple[str, ...] | list[str]) -> set[str]:
    return {place for probe in probes for place in (record.get(probe) or {}).get("called", ())}
