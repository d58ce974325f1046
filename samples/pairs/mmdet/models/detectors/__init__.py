from .base import BaseDetector
from .pair_detector import PairDetector

__all__ = ['BaseDetector', 'PairDetector']
