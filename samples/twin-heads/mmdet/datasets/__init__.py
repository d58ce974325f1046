from .builder import build_dataloader, build_dataset
from .squares import SquaresDataset

__all__ = ["SquaresDataset", "build_dataloader", "build_dataset"]
