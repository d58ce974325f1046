"""1.x configs over stock classes become 2.28 configs that keep 1.x's geometry."""

from codemods.v1_to_v2.stock.backbones import Backbones
from codemods.v1_to_v2.stock.dense_heads import DenseHeads
from codemods.v1_to_v2.stock.differences import Differences
from codemods.v1_to_v2.stock.early_spellings import EarlySpellings
from codemods.v1_to_v2.stock.evaluation import EvaluationMetric
from codemods.v1_to_v2.stock.necks import Necks
from codemods.v1_to_v2.stock.nms_threshold import NmsThreshold
from codemods.v1_to_v2.stock.own_classes import OwnClasses
from codemods.v1_to_v2.stock.paramwise_options import ParamwiseOptions
from codemods.v1_to_v2.stock.pipelines import DatasetPipelines
from codemods.v1_to_v2.stock.roi_heads import RoiHeads
from codemods.v1_to_v2.stock.roi_layers import RoiLayers
from codemods.v1_to_v2.stock.rpn_nms import RpnNms
from codemods.v1_to_v2.stock.ssd_neck import SsdNeck
from codemods.v1_to_v2.stock.transforms import Transforms
from migrate.api import Codemod

CODEMODS: list[type[Codemod]] = [
    OwnClasses,
    Differences,
    EarlySpellings,
    EvaluationMetric,
    RpnNms,
    # The heads are how those above know a 1.x config, so they change after them.
    DenseHeads,
    RoiHeads,
    RoiLayers,
    NmsThreshold,
    Backbones,
    Necks,
    SsdNeck,
    Transforms,
    ParamwiseOptions,
    DatasetPipelines,
]
