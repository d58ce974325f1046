from . import nms_cpu, nms_cuda


def nms(dets, iou_thr):
    if dets.is_cuda:
        kept = nms_cuda.nms(dets, iou_thr)
    else:
        kept = nms_cpu.nms(dets, iou_thr)
    return dets[kept], kept
