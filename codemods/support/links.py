"""The ``latest.pth`` beside a run's checkpoints."""

import shutil
from pathlib import Path


def link_latest(checkpoint: Path) -> None:
    link = checkpoint.with_name("latest.pth")
    link.unlink(missing_ok=True)
    try:
        link.symlink_to(checkpoint.name)
    except OSError:  # Windows, and some network file systems
        shutil.copyfile(checkpoint, link)
