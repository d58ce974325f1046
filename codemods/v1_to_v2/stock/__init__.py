"""1.x configs over stock classes become 2.x configs."""

from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = []
