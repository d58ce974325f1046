"""Code on top of an installed mmdet 2.x moves to stock 3.3."""

from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = []
