from .base import BaseDetector
from .twin_rcnn import TwinRCNN

__all__ = ["BaseDetector", "TwinRCNN"]
