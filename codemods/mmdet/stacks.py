"""The versions that work together: for pins, printed install commands and `migrate env`."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version


@dataclass(frozen=True)
class Pin:
    name: str
    allowed: str
    tested: str
    """A release inside `allowed`, for places that take only one."""
    refused: tuple[str, ...] = ()
    """Releases just outside `allowed`: a requirement that admits one of them is too wide."""
    newest: bool = False
    """Whether the newest release is wanted, so that the range stands even for an exact pin."""

    @property
    def requirement(self) -> str:
        return self.name + (self.allowed if self.newest else f"=={self.tested}")

    @property
    def is_floor(self) -> bool:
        """Whether any later release will do."""
        return all(one.operator == ">=" for one in SpecifierSet(self.allowed))

    def keeps(self, specifier: str) -> bool:
        """Whether the project's own range can stay."""
        try:
            own, allowed = SpecifierSet(specifier), SpecifierSet(self.allowed)
        except InvalidSpecifier:
            return False
        exact = [one.version for one in own if one.operator == "==" and "*" not in one.version]
        if exact:
            return allowed.contains(exact[0], prereleases=True)
        inside = [self.tested]
        if self.is_floor:
            named = (one.version.removesuffix(".*") for one in own if one.operator != "===")
            inside += allowed.filter(later for one in named for later in (one, f"{one}.1"))
        return any(map(own.contains, inside)) and not any(map(own.contains, self.refused))


class Kernels(Enum):
    """Where the kernels of `mmcv.ops` come from."""

    WHEELS = auto()
    """OpenMMLab's wheels, built for each torch and CUDA."""
    CONDA = auto()
    """Only conda-forge has a build. Without conda, the portable operators stand in."""
    PORTABLE = auto()


@dataclass(frozen=True)
class Gpus:
    oldest: float
    newest: float
    """Compute capabilities."""
    examples: str

    def __str__(self) -> str:
        return f"compute capability {self.oldest} to {self.newest} ({self.examples})"


@dataclass(frozen=True)
class Stack:
    name: str
    python: str
    pins: dict[str, Pin]
    """By the name that a project may have written."""
    beside_mmcv: tuple[str, ...]
    """Asked for wherever mmcv is, because mmcv does not work without them."""
    gpus: Gpus
    kernels: Kernels = Kernels.WHEELS
    cuda: str = ""
    """That of PyPI's torch, which a wheel of mmcv must match."""
    limits: tuple[str, ...] = ()
    """Installed too, but not written into projects."""
    other_pythons: tuple[str, ...] = ()
    obsolete: tuple[str, ...] = ()
    """Requirements, exactly as an earlier hop wrote them, that this stack does not need."""
    image: str = ""
    """A pytorch/pytorch tag: torch, CUDA and cuDNN."""

    def pin(self, name: str) -> Pin | None:
        return self.pins.get(canonicalize_name(name))

    def mmcv_wheels(self, cpu: bool = False) -> str:
        torch = Version(self.pins["torch"].tested)
        build = f"{'cpu' if cpu else self.cuda}/torch{torch.major}.{torch.minor}.0"
        return f"https://download.openmmlab.com/mmcv/dist/{build}/index.html"


def _named(pin: Pin, *other_names: str) -> dict[str, Pin]:
    return dict.fromkeys((canonicalize_name(pin.name), *other_names), pin)


_MMCV = ("mmcv", "mmcv-full", "mmcv-lite")
_EVERY_STACK = {
    **_named(Pin("pycocotools", "", "2.0.7"), "mmpycocotools"),
    **_named(Pin("lvis", "", "0.5.3"), "mmlvis"),
    **_named(Pin("scikit-learn", "", "1.3.2"), "sklearn"),
    **_named(Pin("Pillow", ">=9", "10.0.1", newest=True)),
    # Earlier ones import what torch 1.9 removed, and later ones changed their layers' arguments.
    **_named(Pin("timm", ">=0.4.5", "0.4.5")),
}
_NUMPY_1 = _named(Pin("numpy", ">=1.21.3,<2", "1.26.4", ("2.0.0",)))
# Later releases need numpy 2, and pip downloads each of them to find that out.
_OPENCV_FOR_NUMPY_1 = "opencv-python<4.12"
MMCV_FULL = Stack(
    name="mmdet 2.28",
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
    gpus=Gpus(3.7, 8.9, "up to the A100 and RTX 40; not the H100, B200 or RTX 50"),
    cuda="cu117",
    limits=(_OPENCV_FOR_NUMPY_1, "setuptools<80"),
    image="1.13.1-cuda11.6-cudnn8",
)
OFFICIAL = Stack(
    name="official",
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
    # This torch also serves the H100, but mmcv's wheels have no kernels for it.
    gpus=replace(MMCV_FULL.gpus, oldest=5.0),
    cuda="cu121",
    limits=(_OPENCV_FOR_NUMPY_1,),
    obsolete=("yapf<=0.40.1",),
    image="2.1.2-cuda11.8-cudnn8",
)
ONEDL = Stack(
    name="onedl",
    python="3.11",
    pins={
        **_EVERY_STACK,
        **_named(Pin("numpy", ">=2", "2.2.6", newest=True)),
        **_named(Pin("mmcv", ">=2.2.0,<2.3.0", "2.2.0", ("2.1.0",)), *_MMCV),
        **_named(Pin("onedl-mmengine", ">=0.10.12,<1.0.0", "0.10.12"), "mmengine"),
        **_named(Pin("onedl-mmdetection", ">=3.5.1,<4.0.0", "3.5.1"), "mmdet"),
        **_named(Pin("onedl-mmrotate", ">=1.2.1,<2.0.0", "1.2.1"), "mmrotate"),
        **_named(Pin("torch", ">=2.10,<2.11", "2.10.0", ("2.9.1", "2.11.0")), "pytorch"),
        **_named(Pin("torchvision", ">=0.25,<0.26", "0.25.0")),
        **_named(Pin("torchaudio", ">=2.10,<2.11", "2.10.0")),
    },
    beside_mmcv=("onedl-mmengine>=0.10.12,<1.0.0",),
    gpus=Gpus(7.0, 12.1, "from the V100 to the B200 and RTX 50"),
    kernels=Kernels.CONDA,
    obsolete=("yapf<=0.40.1", "setuptools<80"),
    image="2.10.0-cuda12.8-cudnn9",
)
PORTABLE = Stack(
    name="portable",
    python="3.12",
    other_pythons=("3.11",),
    pins={
        **OFFICIAL.pins,
        **_named(Pin("mmcv-lite", ">=2.1.0,<2.2.0", "2.1.0", ("2.0.1", "2.2.0")), *_MMCV),
        **_named(Pin("numpy", ">=2", "2.5.5", newest=True)),
        **_named(Pin("torch", ">=2.6", "2.16.0", newest=True), "pytorch"),
        **_named(Pin("torchvision", ">=0.21", "0.29.2", newest=True)),
        **_named(Pin("torchaudio", ">=2.6", "2.10.0", newest=True)),
    },
    beside_mmcv=("mmengine>=0.10.7,<1.0.0", "setuptools<80"),
    gpus=Gpus(7.5, 12.1, "from the T4 and RTX 20 to the H100, B200 and RTX 50"),
    kernels=Kernels.PORTABLE,
    obsolete=("yapf<=0.40.1",),
    image=ONEDL.image,
)
STACKS = (MMCV_FULL, OFFICIAL, ONEDL, PORTABLE)
# By the first mmdet that they serve: mmcv-full, torch and torchvision, with wheels for Python 3.8.
_EARLIER = {"2.19": ("1.4.8", "1.10.2", "0.11.3"), "2.12": ("1.3.17", "1.8.1", "0.9.1")}
_ACCEPTS_MMCV_1_7 = Version("2.26")


def stack_for(target: int, name: str) -> Stack:
    return MMCV_FULL if target == 2 else next(stack for stack in STACKS if stack.name == name)


def stack_of_release(release: Version) -> Stack | None:
    """The stack that this mmdet ran on; None if it cannot be had without compiling."""
    served = [versions for first, versions in _EARLIER.items() if release >= Version(first)]
    if not served:
        return None
    pins = {**MMCV_FULL.pins, **_named(_exactly("mmdet", f"{release.major}.{release.minor}.*"))}
    stack = replace(MMCV_FULL, name=f"mmdet {release.major}.{release.minor}", pins=pins)
    if release >= _ACCEPTS_MMCV_1_7:
        return stack
    mmcv, torch, torchvision = served[0]
    pins |= _named(_exactly("mmcv-full", mmcv), *_MMCV) | _named(_exactly("numpy", "1.23.5"))
    pins |= _named(_exactly("torch", torch)) | _named(_exactly("torchvision", torchvision))
    gpus = Gpus(3.7, 7.5, "up to the V100 and RTX 20")
    return replace(stack, python="3.8", pins=pins, cuda="cu102", gpus=gpus)


def _exactly(name: str, version: str) -> Pin:
    return Pin(name, f"=={version}", version)
