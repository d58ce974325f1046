from .backbone import SmallNet
from .builder import build_detector
from .detectors import BaseDetector, TwinRCNN
from .twin_head import TwinHead

__all__ = ["BaseDetector", "SmallNet", "TwinHead", "TwinRCNN", "build_detector"]
