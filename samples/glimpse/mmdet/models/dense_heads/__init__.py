from .cell_head import CellHead

__all__ = ['CellHead']
