"""Changes in Python, torch, numpy, mmcv 1.x and pycocotools, for every shape of project."""
