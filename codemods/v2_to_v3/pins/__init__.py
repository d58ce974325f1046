"""Pins for mmengine, mmcv 2 and mmdet 3."""

from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = []
