"""Decide which normalising and padding can move from the pipelines into the model."""

import math
import re
from dataclasses import dataclass
from typing import Any

from codemods.to_3.config_helpers import as_list, picked
from migrate.api import Section, typed_dicts

Step = dict[str, Any]
FORMATTING = frozenset(
    (
        *("DefaultFormatBundle", "Collect", "ImageToTensor", "ToTensor"),
        *("ToDataContainer", "Transpose", "WrapFieldsToLists"),
    )
)
#: Steps that give the same pixels whether the image is normalised before or after them.
_BLIND_TO_VALUES = FORMATTING | {
    *("RandomFlip", "RandomCrop", "MinIoURandomCrop", "FilterAnnotations", "SegRescale"),
    *("LoadAnnotations", "Pad"),
}
_KEEP_THE_SIZE = FORMATTING | {
    *("Normalize", "RandomFlip", "PhotoMetricDistortion", "SegRescale", "FilterAnnotations"),
    *("CopyPaste", "LoadAnnotations"),
}
_RESIZES = re.compile(r"Crop|Resize|RandomScale|Pad|MaxSize")


def flatten(steps: list[Any]) -> list[Step]:
    """The steps that an unflipped image meets."""
    flat: list[Step] = []
    for step in steps:
        if isinstance(step, dict) and step.get("type") == "MultiScaleFlipAug":
            inner = flatten(step.get("transforms", []))
            flat += [one for one in inner if one.get("type") != "RandomFlip"]
        elif isinstance(step, dict):
            flat.append(step)
    return flat


@dataclass
class Route:
    """All the 2.x steps between one dataset and the model."""

    steps: list[Step]
    trains: bool
    #: The model can rescale segmentation maps itself, so `SegRescale` need not follow `Pad`.
    rescales_maps: bool

    def _last(self, kind: str) -> tuple[Step | None, list[Step]]:
        for index in reversed(range(len(self.steps))):
            if self.steps[index].get("type") == kind:
                return self.steps[index], self.steps[index + 1 :]
        return None, []

    @property
    def normalize(self) -> Step | None:
        return self._last("Normalize")[0]

    @property
    def normalisation(self) -> Any:
        step = self.normalize
        return step and (
            as_list(step.get("mean")),
            as_list(step.get("std")),
            step.get("to_rgb", True),
        )

    @property
    def final_pad(self) -> Step | None:
        """A `Pad` that adds zeros to the finished image, as the preprocessor does."""
        pad, later = self._last("Pad")
        harmless = FORMATTING | {"FilterAnnotations", "LoadAnnotations"}
        harmless |= {"SegRescale"} if self.rescales_maps else set()
        if (
            pad is None
            or pad.get("pad_to_square")
            or any(s.get("type") not in harmless for s in later)
        ):
            return None
        fill = pad.get("pad_val", 0)
        fill = fill.get("img", 0) if isinstance(fill, dict) else fill
        return None if (any(fill) if isinstance(fill, list | tuple) else fill) else pad

    @property
    def multiple(self) -> int:
        """A number that both sides of every finished image are multiples of."""
        for step in reversed(self.steps):
            kind, scale = step.get("type"), step.get("img_scale")
            if kind == "Pad" and not step.get("pad_to_square"):
                return step.get("size_divisor") or math.gcd(*step.get("size") or (1, 1))
            if kind == "Resize" and step.get("keep_ratio") is False and isinstance(scale, tuple):
                return 1 if step.get("ratio_range") else math.gcd(*scale)
            if kind == "Albu" and not any(
                _RESIZES.search(one["type"]) for one in typed_dicts(step)
            ):
                continue
            if kind not in _KEEP_THE_SIZE:
                break
        return 1

    def loads(self, what: str) -> bool:
        return any(
            step.get(what, step["type"] == "LoadPanopticAnnotations")
            for step in self.steps
            if str(step.get("type")).endswith("Annotations")
        )

    def can_normalise_last(self, moved_pad: Step | None) -> bool:
        later = [step for step in self._last("Normalize")[1] if step is not moved_pad]
        once = sum(step.get("type") == "Normalize" for step in self.steps) <= 1
        # The preprocessor takes one band or three.
        fits = len(as_list((self.normalize or {}).get("mean", 0))) in (1, 3)
        return (
            once and fits and all(step.get("type") in _BLIND_TO_VALUES - {"Pad"} for step in later)
        )


class Division:
    """How the work is divided between the pipelines and one preprocessor that serves them all."""

    def __init__(self, routes: list[Route]) -> None:
        self.routes = routes
        wanted = {self._as_divisor(route) for route in routes}
        possible = [d for d in wanted if d and all(route.multiple % d == 0 for route in routes)]
        self.divisor = max(possible, default=1)
        sizes = [(route.final_pad or {}).get("size") for route in routes if route.trains]
        agreed = sizes and sizes[0] and all(size == sizes[0] for size in sizes)
        self.batch_size = sizes[0] if agreed else None
        self.normalises = all(
            route.normalisation == routes[0].normalisation
            and route.can_normalise_last(self.moved_pad(route))
            for route in routes
        )

    @staticmethod
    def _as_divisor(route: Route) -> Any:
        """Padding to a square is padding to a multiple of its side; tests have no other way."""
        pad = route.final_pad or {}
        size = pad.get("size")
        is_square = size and size[0] == size[1] and not route.trains
        return size[0] if size and is_square else pad.get("size_divisor")

    def moved_pad(self, route: Route) -> Step | None:
        pad = route.final_pad
        by_batch = route.trains and pad and self.batch_size and pad.get("size") == self.batch_size
        return pad if by_batch or self._as_divisor(route) == self.divisor else None

    def moved_steps(self, route: Route) -> list[Step]:
        fits = self.normalises and route.normalisation == self.routes[0].normalisation
        moved = [self.moved_pad(route), route.normalize if fits else None]
        moved += [s for s in route.steps if s.get("type") == "SegRescale" and route.rescales_maps]
        return [step for step in moved if step]

    def preprocessor(self) -> Section:
        settings = Section(type="DetDataPreprocessor")
        if self.normalises and (step := self.routes[0].normalize):
            settings.update(**picked(step, "mean", "std"), bgr_to_rgb=step.get("to_rgb", True))
        padding = {
            "pad_mask": any(one.trains and one.loads("with_mask") for one in self.routes),
            "pad_seg": any(one.trains and one.loads("with_seg") for one in self.routes),
        }
        padding = {name: True for name, needed in padding.items() if needed}
        settings.update(padding)
        if self.divisor != 1:
            settings["pad_size_divisor"] = self.divisor
        if self.batch_size and tuple(self.batch_size) != (self.divisor, self.divisor):
            pad = dict(type="BatchFixedSizePad", size=self.batch_size, **padding)
            settings["batch_augments"] = [pad]
        return settings.implying(
            mean=None,
            std=None,
            bgr_to_rgb=False,
            pad_size_divisor=1,
            pad_mask=False,
            pad_seg=False,
            batch_augments=None,
        )
