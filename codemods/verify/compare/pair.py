"""One config's records from both stacks."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from codemods.verify.compare.keys import Keys
from codemods.verify.measure import Record, Result
from migrate.store.undo import name_some
from migrate.verify.checks import Lead, Verdict, failed, not_checked

NO_OLD = "needs --old-python"
_BUILT_CLASSES = re.compile(r"^(\w+: )(?:[A-Z]\w*: )+")
"""mmcv's registry puts their names in front of an error's message, and mmengine's does not."""
_UNREGISTERED = re.compile(r"(?s)(\w+ is not in the) \S+ registry\b.*")
"""The two name the registry differently, and mmengine's adds advice."""


def fail_alike(old_error: str, new_error: str) -> bool:
    old, new = (_UNREGISTERED.sub(r"\1", one) for one in (old_error, new_error))
    return new in (old, _BUILT_CLASSES.sub(r"\1", old))


class Settled(Exception):
    """A check's verdict is known before any value is compared."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


@dataclass(frozen=True)
class Pair:
    old: Record | None
    new: Record
    keys: Keys

    def new_value(self, probe: str) -> Any:
        result = self.new.get(probe) or {"error": "the probe did not run", "excused": True}
        if "error" not in result:
            return result["value"]
        before = (self.old.get(probe) if self.old else None) or {}
        if fail_alike(before.get("error", ""), result["error"]) and not result.get("excused"):
            raise Settled(not_checked(f"fails on both stacks alike: {result['error']}"))
        raise Settled(failure(result))

    def old_value(self, probe: str) -> Any:
        """None if it was not measured."""
        return self.old.value(probe) if self.old else None

    def why_no_old(self, probe: str) -> str:
        if not self.old:
            return NO_OLD
        return f"on the old stack: {(self.old.get(probe) or {}).get('error', 'it did not run')}"

    def both(self, probe: str) -> tuple[Any, Any]:
        new, old = self.new_value(probe), self.old_value(probe)
        if old is None:
            raise Settled(not_checked(self.why_no_old(probe)))
        return old, new


def failure(result: Result) -> Verdict:
    if result.get("excused"):
        return not_checked(result["error"])
    if result.get("hung"):
        return failed(result["error"], *stack_leads(result))
    place = result.get("place")
    return failed(result["error"], Lead("where it happened", place) if place else None)


def stack_leads(result: Result, whose: str = "") -> list[Lead]:
    """The project's own calls, innermost first."""
    return [Lead(f"{whose}in {one['function']}", one["place"]) for one in result.get("stack", ())]


def close(old: Any, new: Any, share: float, floor: float = 0.0) -> bool:
    """For numbers, and for lists of them nested alike."""
    if isinstance(old, list) and isinstance(new, list):
        pairs = zip(old, new, strict=False)
        return len(old) == len(new) and all(close(a, b, share, floor) for a, b in pairs)
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=share, abs_tol=floor)
    return bool(old == new)


def flatten(values: Any) -> Iterator[float]:
    for value in values:
        yield from flatten(value) if isinstance(value, list) else [value]


def show(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {show(item)}" for key, item in value.items()) or "none"
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def some(names: Iterable[str], most: int = 3) -> str:
    return name_some(list(names), most) or "none"
