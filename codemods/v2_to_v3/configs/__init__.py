"""Configs move to mmdet 3.3."""

from codemods.v2_to_v3.configs.data.dataloaders import Dataloaders
from codemods.v2_to_v3.configs.data.evaluators import Evaluators
from codemods.v2_to_v3.configs.data.pipelines import Pipelines
from codemods.v2_to_v3.configs.leftovers import UnreadKeys
from codemods.v2_to_v3.configs.models.arguments import ModelArguments
from codemods.v2_to_v3.configs.models.changed_heads import ChangedHeads
from codemods.v2_to_v3.configs.models.pretrained import Pretrained
from codemods.v2_to_v3.configs.models.restructured import RestructuredModels
from codemods.v2_to_v3.configs.models.yolo import YoloxResizing
from codemods.v2_to_v3.configs.placeholders import Placeholders
from codemods.v2_to_v3.configs.training.custom_hooks import CustomHooks
from codemods.v2_to_v3.configs.training.default_hooks import DefaultHooks
from codemods.v2_to_v3.configs.training.environment import Environment
from codemods.v2_to_v3.configs.training.loop import TrainLoop
from codemods.v2_to_v3.configs.training.optimizer import OptimWrapper
from codemods.v2_to_v3.configs.training.schedule import ParamScheduler
from migrate.api import Codemod

# Several tell an old config by its `data` or `runner`, so those keys go late.
CODEMODS: list[type[Codemod]] = [
    Placeholders,
    Pretrained,
    ModelArguments,
    RestructuredModels,
    ChangedHeads,
    YoloxResizing,
    CustomHooks,
    Environment,
    OptimWrapper,
    ParamScheduler,
    DefaultHooks,
    TrainLoop,
    Pipelines,
    Evaluators,
    Dataloaders,
    UnreadKeys,
]
