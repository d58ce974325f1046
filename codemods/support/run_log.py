"""The logger that the old Runner made for itself when it was given only a level."""

import logging
import os
import time
from pathlib import Path
from typing import Optional, Union

FORMAT = "%(asctime)s - %(levelname)s - %(message)s"


def run_logger(work_dir: Optional[str], level: Union[int, str] = logging.INFO) -> logging.Logger:
    """Logs to the console, and on the first rank to a new file in `work_dir`."""
    logging.basicConfig(format=FORMAT, level=level)
    logger = logging.getLogger(__name__)
    if os.environ.get("RANK", "0") != "0":
        logger.setLevel(logging.ERROR)
        return logger
    logger.setLevel(level)
    if work_dir:
        Path(work_dir).mkdir(parents=True, exist_ok=True)
        handler = logging.FileHandler(Path(work_dir, time.strftime("%Y%m%d_%H%M%S.log")))
        handler.setFormatter(logging.Formatter(FORMAT))
        logger.addHandler(handler)
    return logger
