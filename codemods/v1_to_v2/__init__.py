"""The hop to mmcv-full 1.7 and mmdet 2.28."""

from codemods.v1_to_v2.async_keyword import AsyncKeyword
from codemods.v1_to_v2.changed_calls import ChangedCalls
from codemods.v1_to_v2.coco_api import CocoApi
from codemods.v1_to_v2.compiled_operators import CompiledOperators
from codemods.v1_to_v2.config_access import ConfigAccess
from codemods.v1_to_v2.config_keys import ConfigKeys
from codemods.v1_to_v2.cosine_policy import CosinePolicy
from codemods.v1_to_v2.cpu_fallback import CpuFallback
from codemods.v1_to_v2.custom_kernels import CustomKernels
from codemods.v1_to_v2.ddp_wrapper import DdpWrapper
from codemods.v1_to_v2.epoch_runner import EpochRunner
from codemods.v1_to_v2.freeze_before_wrapping import FreezeBeforeWrapping
from codemods.v1_to_v2.gloo_launch import GlooLaunch
from codemods.v1_to_v2.integer_means import IntegerMeans
from codemods.v1_to_v2.leftovers import Leftovers
from codemods.v1_to_v2.local_rank import LocalRank
from codemods.v1_to_v2.loss_keys import LossKeys
from codemods.v1_to_v2.manual_all_reduce import ManualAllReduce
from codemods.v1_to_v2.pins import Pins
from codemods.v1_to_v2.relu_outputs import ReluOutputs
from codemods.v1_to_v2.removed_names import RemovedNames
from codemods.v1_to_v2.setup_extensions import SetupExtensions
from codemods.v1_to_v2.taken_names import TakenNames
from codemods.v1_to_v2.torch_arithmetic import TorchArithmetic
from codemods.v1_to_v2.train_step import TrainStep
from codemods.v1_to_v2.transform_packages import TransformPackages
from codemods.v1_to_v2.undeclared_imports import UndeclaredImports
from codemods.v1_to_v2.unused_parameters import UnusedParameters
from codemods.v1_to_v2.unwrap_containers import UnwrapContainers
from codemods.v1_to_v2.version_file import VersionFile
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [
    AsyncKeyword,
    # Operators first: the code around them that goes need not be mended.
    CompiledOperators,
    CustomKernels,
    SetupExtensions,
    VersionFile,
    RemovedNames,
    ChangedCalls,
    ReluOutputs,
    IntegerMeans,
    CocoApi,
    TakenNames,
    ConfigAccess,
    TrainStep,
    EpochRunner,
    LossKeys,
    ManualAllReduce,
    FreezeBeforeWrapping,
    DdpWrapper,
    UnwrapContainers,
    GlooLaunch,
    LocalRank,
    CpuFallback,
    Pins,
    TorchArithmetic,
    Leftovers,
    UndeclaredImports,
    # Last, so that the codemods for stock configs that follow share their one edit of each file.
    ConfigKeys,
    CosinePolicy,
    TransformPackages,
    UnusedParameters,
]
