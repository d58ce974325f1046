from .builder import DATASETS, build_dataloader, build_dataset
from .squares import SquaresDataset, pack

__all__ = [
    'DATASETS', 'SquaresDataset', 'build_dataloader', 'build_dataset', 'pack'
]
