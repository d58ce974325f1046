"""mmdet 2.x's logger."""

from __future__ import annotations

import logging
from typing import Any

from .logs import get_logger


def get_root_logger(log_file: str | None = None, log_level: Any = logging.INFO) -> logging.Logger:
    return get_logger("mmdet", log_file, log_level)
