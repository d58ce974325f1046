"""The hop to mmcv-full 1.7 and mmdet 2.28."""
