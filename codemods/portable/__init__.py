"""mmcv's compiled kernels, written on torch and torchvision. Installed as `mmcv._ext`.

mmcv-lite has all of `mmcv.ops` but this module. Each function has the name and the arguments that
`mmcv.ops` calls it by, and like a kernel most write their result into a tensor that they are given.
"""

from collections.abc import Callable
from typing import Any, NoReturn

from .attention import *  # noqa: F403
from .batch_norm import *  # noqa: F403
from .boxes import *  # noqa: F403
from .carafe import *  # noqa: F403
from .checkpoints import allow_checkpoint_contents, allow_the_old_format
from .convolutions import *  # noqa: F403
from .focal_loss import *  # noqa: F403
from .pooling import *  # noqa: F403
from .rotated_boxes import *  # noqa: F403

allow_checkpoint_contents()
allow_the_old_format()


def get_compiler_version() -> str:
    return "none (portable operators)"


def get_compiling_cuda_version() -> str:
    return "none (portable operators)"


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """mmcv looks for all its kernels on import, so a missing one fails only when it is called."""
    if name.startswith("__"):
        raise AttributeError(name)

    def missing(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"mmcv's kernel '{name}' is not among the portable operators; it needs a compiled mmcv"
        )

    return missing
