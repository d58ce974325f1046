"""Projects built on an installed mmdet 2.x: rewritten for 3.3 where that is exact, else carried."""

from codemods.v2_to_v3.plugins.carrying.adapter_config import AdapterConfig
from codemods.v2_to_v3.plugins.carrying.bases import CheckoutBases
from codemods.v2_to_v3.plugins.carrying.carry import Carry
from codemods.v2_to_v3.plugins.carrying.placeholders import Placeholders
from codemods.v2_to_v3.plugins.carrying.runner_patches import RunnerPatches
from codemods.v2_to_v3.plugins.carrying.spellings import CarriedSpellings
from codemods.v2_to_v3.plugins.native.apex import ApexParts, ApexSettings
from codemods.v2_to_v3.plugins.native.collisions import NameCollisions, RenamedTypes
from codemods.v2_to_v3.plugins.native.constructors import OptimizerConstructors
from codemods.v2_to_v3.plugins.native.datasets import DatasetEvaluation, Datasets
from codemods.v2_to_v3.plugins.native.detectors import WrappingDetectors
from codemods.v2_to_v3.plugins.native.hooks import Hooks
from codemods.v2_to_v3.plugins.native.imports import MmdetNames
from codemods.v2_to_v3.plugins.native.mmcv_names import PluginMmcvNames
from codemods.v2_to_v3.plugins.native.overrides import UncalledOverrides
from codemods.v2_to_v3.plugins.native.pretrained import PretrainedArgument, PretrainedBackbone
from codemods.v2_to_v3.plugins.native.transforms import Transforms
from codemods.v2_to_v3.plugins.scripts.config_reads import ScriptSettings
from codemods.v2_to_v3.plugins.scripts.launchers import Launchers
from codemods.v2_to_v3.plugins.scripts.notebooks import Notebooks
from codemods.v2_to_v3.plugins.scripts.objects import ScriptObjects
from codemods.v2_to_v3.plugins.scripts.training_copy import TrainingCopy
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [
    # First, because it decides which files the others may touch.
    CheckoutBases,
    Carry,
    TrainingCopy,
    ApexParts,
    PretrainedBackbone,
    Transforms,
    Datasets,
    WrappingDetectors,
    Hooks,
    NameCollisions,
    OptimizerConstructors,
    ScriptObjects,
    ScriptSettings,
    # After the above, which know classes and functions by their old names.
    MmdetNames,
    PluginMmcvNames,
    UncalledOverrides,
    Launchers,
    Notebooks,
    Placeholders,
    RunnerPatches,
    AdapterConfig,
    CarriedSpellings,
    RenamedTypes,
    PretrainedArgument,
    DatasetEvaluation,
    ApexSettings,
]
