"""What the engine's scan asks about mmdet; see `migrate.scan.recogniser.Recogniser`."""

from codemods.mmdet.config_files import looks_like_config
from codemods.mmdet.detect import LIBRARIES, detect, holds_fork
from codemods.mmdet.fingerprints import definition_origin
from codemods.mmdet.other_toolboxes import leave_out_other_toolboxes

__all__ = [
    "LIBRARIES",
    "definition_origin",
    "detect",
    "holds_fork",
    "leave_out_other_toolboxes",
    "looks_like_config",
]
