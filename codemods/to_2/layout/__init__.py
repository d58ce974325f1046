"""Projects that rely on a checkout of mmdetection or mmcv become ones that stand alone."""
