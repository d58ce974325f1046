"""A fork's training code, on mmcv 1.7's runner and on several ranks."""
