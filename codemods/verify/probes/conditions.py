"""Small images and random weights are ours, so an error that they cause is not the project's.

The first stack to run a config eases them until the model runs. The other takes what it settled on.
"""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from .session import parts

LARGE_IMAGE = 700
_LARGER = {5: 2, 2: 1}
_TAMER = {1.0: 0.1, 0.1: 0.0}
_NEEDS_ROOM = re.compile(
    r"too small|out of range|kernel size|more than 1 |padding size|must match|should be greater"
    r"|invalid for input|cannot be multiplied|doesn't match|size mismatch|larger sample|divisible"
    r"|smaller than",
    re.I,
)
_REJECTS_VALUES = re.compile(
    r"(Runtime|Value|Assertion|Index|Overflow|ZeroDivision)Error|error: OpenCV|crashed"
)
_NEEDS_GPU = re.compile(r"cuda|implement|gpu", re.I)


class Conditions(NamedTuple):
    shrink: int = 5
    """What the sides of large images are divided by."""
    spread: float = 1.0
    """Of each layer's output, other than class scores. At 0 the model keeps its initial weights."""
    images: int = 2
    """The most in a training batch."""

    def eased(self, results: list[dict[str, Any]]) -> Conditions | None:
        """What to try after these results, of which training's is last; None if nothing helps."""
        *earlier, steps = (bool(one.get("too_large")) for one in results)
        if steps and not any(earlier) and self.images > 1:
            return self._replace(images=1)
        errors = [one["error"] for one in results if "error" in one]
        errors = [error for error in errors if not _NEEDS_GPU.search(error)]
        cramped = any(map(_NEEDS_ROOM.search, errors))
        wild = any(map(_REJECTS_VALUES.match, errors)) or not all(map(_is_finite, results))
        if wild and not cramped and self.spread in _TAMER:
            return self._replace(spread=_TAMER[self.spread])
        # An assertion on the size of the image need not say so.
        cramped = cramped or any(error.startswith("AssertionError") for error in errors)
        if cramped and self.shrink in _LARGER:
            return self._replace(shrink=_LARGER[self.shrink])
        return None

    def shrink_images(self, dataset: Any) -> None:
        """Make resizing transforms give small images. Their real sizes are compared elsewhere."""
        for part in parts(dataset):
            for name in ("img_scale", "img_scales", "scale", "scales"):
                if vars(part).get(name):
                    setattr(part, name, self._smaller(getattr(part, name)))

    def _smaller(self, size: Any) -> Any:
        if not isinstance(size, (list, tuple)):
            return size
        if all(isinstance(side, int) for side in size):
            return tuple(side // self.shrink for side in size) if max(size) > LARGE_IMAGE else size
        return type(size)(map(self._smaller, size))


def _is_finite(result: dict[str, Any]) -> bool:
    value = result.get("value")
    steps = value.get("losses", ()) if isinstance(value, dict) else ()
    return all(math.isfinite(loss) for step in steps for loss in step.values())
