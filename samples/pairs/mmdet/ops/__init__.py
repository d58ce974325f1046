from .focal import sigmoid_focal_loss
from .union_mask import union_mask

__all__ = ['sigmoid_focal_loss', 'union_mask']
