"""The hop to mmengine, mmcv 2 and mmdet 3.3."""
