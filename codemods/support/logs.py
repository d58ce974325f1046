"""Named loggers. mmengine's own are unknown to ``logging.getLogger``, and must be made first."""

from __future__ import annotations

import logging
from typing import Any

import mmengine
from mmengine.dist import is_main_process

logger_initialized: dict[str, bool] = {}


def get_logger(
    name: str, log_file: str | None = None, log_level: Any = logging.INFO, file_mode: str = "w"
) -> logging.Logger:
    """The logger ``name``, set up on first use. Only the main process writes more than errors."""
    logger = logging.getLogger(name)
    if any(name.startswith(known) for known in logger_initialized):
        return logger
    logger_initialized[name] = True
    level = log_level if is_main_process() else logging.ERROR
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if log_file is not None and is_main_process():
        handlers.append(logging.FileHandler(log_file, file_mode))
    for handler in handlers:
        handler.setFormatter(
            logging.Formatter("%(asctime)s - %(name)s - %(levelname)s - %(message)s")
        )
        handler.setLevel(level)
        logger.addHandler(handler)
    logger.setLevel(level)
    logger.propagate = False
    if log_file is not None:
        # What mmengine reports, such as how weights were initialised, goes to the same log.
        mmengine.MMLogger.get_instance(name).handlers = handlers
    return logger


def print_log(msg: Any, logger: Any = None, level: int = logging.INFO) -> None:
    """Print, or log to a logger that is given by object or by name."""
    if isinstance(logger, str) and logger != "silent":
        logger = get_logger(logger)
    mmengine.print_log(msg, logger, level)
