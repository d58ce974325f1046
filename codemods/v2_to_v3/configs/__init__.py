"""Configs move to mmdet 3.3."""

from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = []
