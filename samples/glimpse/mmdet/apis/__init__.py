from .inference import inference_detector, init_detector
from .train import train_detector

__all__ = ['inference_detector', 'init_detector', 'train_detector']
