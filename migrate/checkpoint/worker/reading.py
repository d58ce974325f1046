"""Reading an old checkpoint."""

from __future__ import annotations

import pickle
import re
from typing import Any

import torch

from .weights import Refusal

MARK = "mmdet_migrate"
FORMAT = 1


def read_checkpoint(path: str, unpickle: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its tensors by name, and its other entries."""
    try:
        content = torch.load(path, map_location="cpu", weights_only=not unpickle)
    except Exception as error:
        raise Refusal(_why_unreadable(path, error, unpickle)) from None
    if isinstance(content, dict) and "state_dict" in content:
        tensors = content.pop("state_dict")
    else:
        tensors, content = content, {}
    is_state = isinstance(tensors, dict) and all(isinstance(name, str) for name in tensors)
    if not is_state or not tensors or not all(map(torch.is_tensor, tensors.values())):
        raise Refusal(f"{path} is not an mmdet checkpoint: it has no `state_dict` of tensors")
    if not isinstance(content.get("meta"), dict):
        content["meta"] = {}
    return dict(tensors), content


def _why_unreadable(path: str, error: Exception, unpickle: bool) -> str:
    # A cut or foreign file fails the restricted loader too, but never on a name or a float.
    refused = re.search(r"Unsupported (?:class|global:? GLOBAL|global:?) ([\w.]+)", str(error))
    if isinstance(error, pickle.UnpicklingError) and not unpickle:
        if refused or "Unsupported operand 71" in str(error):
            return (
                f"{path} holds more than this torch loads safely "
                f"({refused[1] if refused else 'plain floats'}). Loading the rest can run any "
                "code; if you trust the file, add --unsafe-unpickle"
            )
    elif isinstance(error, (ImportError, AttributeError)):
        return f"{path} holds an object whose class this interpreter lacks ({error})"
    return (
        f"{path} is truncated or is not a PyTorch checkpoint ({type(error).__name__}); "
        "download or copy it again"
    )


def parse_release(text: object) -> tuple[int, ...] | None:
    """(1, 0, 0) from `1.0rc1+a1b2c3d`."""
    match = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?", str(text))
    return tuple(int(part or 0) for part in match.groups()) if match else None
