"""A fork's footing moves to mmengine and mmcv 2."""

from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = []
