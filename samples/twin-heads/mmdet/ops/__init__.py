from .deform_pool import OffsetPool
from .nms_wrapper import nms
from .roi_align import RoIAlign

__all__ = ["OffsetPool", "RoIAlign", "nms"]
