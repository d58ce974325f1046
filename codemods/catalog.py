"""Every built-in codemod, in the order in which they run."""

from codemods import checkpoints, v1_to_v2
from codemods.symptoms import SYMPTOMS
from codemods.v1_to_v2 import stock
from codemods.v2_to_v3 import configs, forks, pins, plugins
from migrate.api import Codemod

__all__ = ["CODEMODS", "SYMPTOMS"]

CODEMODS: list[type[Codemod]] = [
    *v1_to_v2.CODEMODS,
    *stock.CODEMODS,
    *plugins.CODEMODS,
    *forks.CODEMODS,
    *configs.CODEMODS,
    *checkpoints.CODEMODS,
    *pins.CODEMODS,  # last, so that the report ends with the install commands
]
