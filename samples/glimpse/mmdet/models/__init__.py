from .backbone import Stem
from .builder import MODELS, build_detector
from .dense_heads import CellHead
from .detectors import Glimpse

__all__ = ['MODELS', 'CellHead', 'Glimpse', 'Stem', 'build_detector']
