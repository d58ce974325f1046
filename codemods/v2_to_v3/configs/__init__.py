"""Configs, from mmdet 2.x to 3.3."""

from codemods.v2_to_v3.configs.training.custom_hooks import CustomHooks
from codemods.v2_to_v3.configs.training.default_hooks import DefaultHooks
from codemods.v2_to_v3.configs.training.environment import Environment
from codemods.v2_to_v3.configs.training.loop import TrainLoop
from codemods.v2_to_v3.configs.training.optimizer import OptimWrapper
from codemods.v2_to_v3.configs.training.schedule import ParamScheduler
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [
    CustomHooks,
    Environment,
    OptimWrapper,
    ParamScheduler,
    DefaultHooks,
    TrainLoop,
]
