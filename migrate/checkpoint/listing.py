"""What a conversion did, as text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from migrate.report.outline import plural

ACTIONS = ("renamed", "reshaped", "added", "dropped")
_INDEX = re.compile(r"\.\d+(?=\.|$)")


def list_conversion(record: dict[str, Any], new: str) -> Iterator[str]:
    source = f"mmdet {record['from']}" if record["from"] else "an unrecorded mmdet release"
    yield f"{record['model']}: from {source} to mmdet {record['to']}"
    for action in ACTIONS:
        lines = Counter(_line(one) for one in record["changes"] if one["action"] == action)
        if lines:
            yield ""
            yield f"{action.capitalize()} ({lines.total()})"
        for line, count in lines.items():
            yield f"  {line} ({count})" if count > 1 else f"  {line}"
    names = record["classes"]
    kept = f"{plural(len(names), 'class name')} kept" if names else "it has no class names"
    yield ""
    yield f"Wrote {new}: its {record['tensors']} tensors load strictly into the model; {kept}."
    for warning in record["warnings"]:
        yield f"Review: {warning}"


def _line(change: dict[str, str]) -> str:
    """One line for the weights and biases of a stack of layers, and for a part that moved whole."""
    if change["action"] != "renamed":
        layer = re.sub(r"\.(weight|bias)$", "", change["new"] or change["old"])
        return f"{_INDEX.sub('.*', layer)}: {change['why']}"
    before, after = change["old"].split("."), change["new"].split(".")
    while len(before) > 1 and len(after) > 1 and before[-1] == after[-1]:
        del before[-1], after[-1]
    names = ".".join(before), ".".join(after)
    # An index that only one name has tells which part it is, and stays.
    shared = min(len(_INDEX.findall(name)) for name in names)
    return " -> ".join(_INDEX.sub(".*", name, shared) if shared else name for name in names)
