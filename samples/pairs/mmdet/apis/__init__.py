from .env import init_dist
from .train import train_detector

__all__ = ['init_dist', 'train_detector']
