"""A fork's footing moves to mmengine and mmcv 2."""

from codemods.v2_to_v3.forks.config_reads import ConfigReads
from codemods.v2_to_v3.forks.dataloaders import Dataloaders
from codemods.v2_to_v3.forks.eager_configs import EagerConfigs
from codemods.v2_to_v3.forks.group_timeout import GroupTimeout
from codemods.v2_to_v3.forks.loose_ends import LooseEnds
from codemods.v2_to_v3.forks.mmcv_names import MmcvNames
from codemods.v2_to_v3.forks.model_zoo import ModelZoo
from codemods.v2_to_v3.forks.old_spellings import OldSpellings
from codemods.v2_to_v3.forks.own_parts import OwnParts
from codemods.v2_to_v3.forks.resume_flag import ResumeFlag
from codemods.v2_to_v3.forks.runner_calls import RunnerCalls
from codemods.v2_to_v3.forks.torch_load import TorchLoad
from codemods.v2_to_v3.forks.training_hooks import TrainingHooks
from codemods.v2_to_v3.forks.validation import Validation
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [
    OldSpellings,
    RunnerCalls,
    TrainingHooks,
    ResumeFlag,
    ConfigReads,
    GroupTimeout,
    ModelZoo,
    EagerConfigs,
    TorchLoad,
    LooseEnds,
    # After the above, which know mmcv's runner and hooks by their old names.
    MmcvNames,
    OwnParts,
    Dataloaders,
    Validation,
]
