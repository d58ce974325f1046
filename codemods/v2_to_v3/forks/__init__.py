"""A fork's footing moves to mmengine and mmcv 2."""

from codemods.v2_to_v3.forks.mmcv_names import MmcvNames
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [MmcvNames]
