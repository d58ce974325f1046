"""The least that counts as a 1.x fork, with one thing to migrate in code and one in a config."""

from tests.helpers.projects import write_tree

CODE = "import numpy as np\n\nKIND = np.int\n"
MIGRATED_CODE = "KIND = int\n"
CONFIG = "model = dict(type='RPN', backbone=dict(type='ResNet'))\ndata = dict(imgs_per_gpu=2)\n"


def small_fork(root, extra=None):
    files = {
        "mmdet/__init__.py": "",
        "mmdet/models/__init__.py": "",
        "mmdet/models/head.py": CODE,
        "configs/rpn.py": CONFIG,
    }
    return write_tree(root, files | (extra or {}))
