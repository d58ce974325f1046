from . import union_mask_cuda


def union_mask(boxes, size):
    return union_mask_cuda.forward(boxes, size)
