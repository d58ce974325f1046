"""The versions that work together, for each target."""

from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name


@dataclass(frozen=True)
class Pin:
    name: str
    allowed: str
    tested: str
    """A release inside `allowed`, for places that take only one."""
    refused: tuple[str, ...] = ()
    """Releases just outside `allowed`: a requirement that admits one of them is too wide."""

    def keeps(self, specifier: str) -> bool:
        """Whether the project's own range can stay."""
        try:
            own, allowed = SpecifierSet(specifier), SpecifierSet(self.allowed)
        except InvalidSpecifier:
            return False
        exact = [one.version for one in own if one.operator == "==" and "*" not in one.version]
        if exact:
            return allowed.contains(exact[0], prereleases=True)
        return own.contains(self.tested) and not any(map(own.contains, self.refused))


@dataclass(frozen=True)
class Stack:
    python: str
    pins: dict[str, Pin]
    """By the name that a project may have written."""
    beside_mmcv: tuple[str, ...]
    """Asked for wherever mmcv is, because mmcv does not work without them."""
    obsolete: tuple[str, ...] = ()
    """Requirements, exactly as an earlier hop wrote them, that this stack does not need."""
    image: str = ""
    """A pytorch/pytorch tag: torch, CUDA and cuDNN."""

    def pin(self, name: str) -> Pin | None:
        return self.pins.get(canonicalize_name(name))


def _named(pin: Pin, *other_names: str) -> dict[str, Pin]:
    return dict.fromkeys((canonicalize_name(pin.name), *other_names), pin)


_MMCV = ("mmcv", "mmcv-full", "mmcv-lite")
_EVERY_STACK = {
    **_named(Pin("pycocotools", "", "2.0.7"), "mmpycocotools"),
    **_named(Pin("lvis", "", "0.5.3"), "mmlvis"),
    **_named(Pin("scikit-learn", "", "1.3.2"), "sklearn"),
    **_named(Pin("Pillow", ">=9", "10.0.1")),
}
_NUMPY_1 = _named(Pin("numpy", ">=1.21.3,<2", "1.26.4", ("2.0.0",)))
MMCV_FULL = Stack(
    python="3.10",
    pins={
        **_EVERY_STACK,
        **_NUMPY_1,
        **_named(Pin("mmcv-full", ">=1.7.0,<1.8.0", "1.7.1", ("1.6.2",)), *_MMCV),
        **_named(Pin("mmdet", ">=2.28.0,<3.0.0", "2.28.2", ("2.27.0", "3.0.0"))),
        **_named(Pin("mmrotate", ">=0.3.4,<1.0.0", "0.3.4", ("1.0.0",))),
        **_named(Pin("torch", ">=1.13,<2", "1.13.1", ("1.12.1", "2.0.0")), "pytorch"),
        **_named(Pin("torchvision", ">=0.14,<0.15", "0.14.1")),
        **_named(Pin("torchaudio", ">=0.13,<0.14", "0.13.1")),
    },
    beside_mmcv=("numpy<2", "yapf<=0.40.1"),
    image="1.13.1-cuda11.6-cudnn8",
)
OFFICIAL = Stack(
    python="3.10",
    pins={
        **_EVERY_STACK,
        **_NUMPY_1,
        **_named(Pin("mmcv", ">=2.0.0,<2.2.0", "2.1.0", ("1.7.1", "2.2.0")), *_MMCV),
        **_named(Pin("mmengine", ">=0.10.7,<1.0.0", "0.10.7")),
        **_named(Pin("mmdet", ">=3.3.0,<3.4.0", "3.3.0", ("3.2.0",))),
        **_named(Pin("torch", ">=2.1,<2.2", "2.1.2", ("2.0.1", "2.2.0")), "pytorch"),
        **_named(Pin("torchvision", ">=0.16,<0.17", "0.16.2")),
        **_named(Pin("torchaudio", ">=2.1,<2.2", "2.1.2")),
    },
    beside_mmcv=("mmengine>=0.10.7,<1.0.0", "numpy<2", "setuptools<80"),
    obsolete=("yapf<=0.40.1",),
    image="2.1.2-cuda11.8-cudnn8",
)
ONEDL = Stack(
    python="3.11",
    pins={
        **_EVERY_STACK,
        **_named(Pin("numpy", ">=2", "2.2.6")),
        **_named(Pin("mmcv", ">=2.2.0,<2.3.0", "2.2.0", ("2.1.0",)), *_MMCV),
        **_named(Pin("onedl-mmengine", ">=0.10.12,<1.0.0", "0.10.12"), "mmengine"),
        **_named(Pin("onedl-mmdetection", ">=3.5.1,<4.0.0", "3.5.1"), "mmdet"),
        **_named(Pin("onedl-mmrotate", ">=1.2.1,<2.0.0", "1.2.1"), "mmrotate"),
        **_named(Pin("torch", ">=2.10,<2.11", "2.10.0", ("2.9.1", "2.11.0")), "pytorch"),
        **_named(Pin("torchvision", ">=0.25,<0.26", "0.25.0")),
        **_named(Pin("torchaudio", ">=2.10,<2.11", "2.10.0")),
    },
    beside_mmcv=("onedl-mmengine>=0.10.12,<1.0.0",),
    obsolete=("yapf<=0.40.1", "setuptools<80"),
    image="2.10.0-cuda12.8-cudnn9",
)


def stack_for(target: int, name: str) -> Stack:
    return MMCV_FULL if target == 2 else ONEDL if name == "onedl" else OFFICIAL
