"""The anchors and box coders that keep 1.x's arithmetic on stock classes.

1.x boxes name their first and last pixel, so a width is `x2 - x1 + 1`. The legacy coder reads
boxes that way, but what it decodes is half a pixel larger on each side: a box whose plain width
is the 1.x width. From there on the plain coder, plain NMS and plain level mapping are exactly
1.x's. So a model gets the legacy coder once, where it first decodes; a second would add a pixel.
"""

from typing import Any

from migrate.api import Section, rename

LEGACY_CODER = "LegacyDeltaXYWHBBoxCoder"
PLAIN_CODER = "DeltaXYWHBBoxCoder"


def gather(head: dict[str, Any], name: str, values: dict[str, Any], keys: dict[str, str]) -> None:
    """Move `keys` (old name to new) into a dict `name`, which takes the place of the first."""
    first = next((key for key in head if key in keys), None)
    section = Section(values)
    for old in [key for key in head if key in keys]:
        if head[old] is not None:
            section[old] = head[old]
            rename(section, old, keys[old])
        if old != first:
            del head[old]
    if first:
        rename(head, first, name)
    head[name] = section


def gather_coder(head: dict[str, Any], kind: str, **defaults: Any) -> None:
    keys = {"target_means": "target_means", "target_stds": "target_stds"}
    gather(head, "bbox_coder", {"type": kind, **defaults}, keys)


def legacy_anchors(**values: Any) -> dict[str, Any]:
    return {"type": "LegacyAnchorGenerator", "center_offset": 0.5, **values}
