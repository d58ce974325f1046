"""The rules of `migrate checkpoint`, and when `upgrade` recommends it."""

from codemods.checkpoints.advice import HeadWeights, LayerNames, RebuiltDetectors, SoftmaxRpnWeights
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [HeadWeights, SoftmaxRpnWeights, LayerNames, RebuiltDetectors]
