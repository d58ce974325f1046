"""What an interpreter has installed, learnt without importing any of it."""

from __future__ import annotations

import importlib.util
import platform
from importlib import metadata
from typing import Any


def main(request: dict[str, Any]) -> dict[str, Any]:
    versions = {}
    for name in request["distributions"]:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    stock = importlib.util.find_spec("mmdet")
    folders = list(stock.submodule_search_locations or ()) if stock else []
    return {"python": platform.python_version(), "versions": versions, "mmdet": folders[:1]}
