"""A fork moves to mmengine and mmcv 2."""
