"""Pins for mmcv-full 1.7 and mmdet 2.28."""

from codemods.requirements.codemod import PinsCodemod
from migrate.api import Example, Safety


class Pins(PinsCodemod):
    """Ask for torch 1.13, mmcv-full 1.7 and mmdet 2.28, and give the install command.

    Covers requirements files, setup.py, setup.cfg, pyproject.toml, conda environments, Dockerfiles,
    scripts, Makefiles, CI files, manuals and import-time version guards. A range that fits is kept.
    mmcv 1.7 also needs `numpy<2` and `yapf<=0.40.1`. A fork gains no requirement on the package
    that it replaces. timm before 0.4.5 cannot be imported with this torch, and moves to that.
    """

    id = "pins-2"
    version = "2.x"
    examples = (
        Example("import mmdet\n\nmmdet_minimum_version = '2.25.1'\n", path="kit/__init__.py"),
        Example(
            "mmcv>=0.3.1\nnumpy\nPillow<=6.2.2  # for torchvision\ntorch==1.1.0\nsix\n",
            """
            mmcv-full>=1.7.0,<1.8.0
            yapf<=0.40.1
            numpy<2
            Pillow>=9  # for torchvision
            torch==1.13.1
            six
            """,
            path="requirements/runtime.txt",
        ),
        Example(
            "mmcv_minimum_version = '1.1.5'\nmmcv_maximum_version = '1.3'\n",
            "mmcv_minimum_version = '1.7.0'\nmmcv_maximum_version = '1.8.0'\n",
        ),
        Example(
            """
            FROM pytorch/pytorch:1.3-cuda10.1-cudnn7-devel
            RUN pip install mmcv==0.4.3 && apt-get install torch
            RUN git clone https://github.com/open-mmlab/mmdetection.git
            """,
            """
            FROM pytorch/pytorch:1.13.1-cuda11.6-cudnn8-devel
            RUN pip install mmcv-full==1.7.1 "numpy<2" "yapf<=0.40.1" && apt-get install torch
            RUN git clone https://github.com/open-mmlab/mmdetection.git
            """,
            path="Dockerfile",
            findings=(Safety.REVIEW,),
        ),
        Example("timm==0.3.2\n", "timm==0.4.5\n", path="requirements.txt"),
        Example(
            "import timm\n\nassert timm.__version__ == '0.3.2'\n",
            "import timm\n\nassert timm.__version__ == '0.4.5'\n",
        ),
        Example("import timm\n\nassert timm.__version__ == '0.4.12'\n"),
        Example("timm>0.6,<0.9\nPillow>=10.2\n", path="requirements.txt"),
        Example("numpy==1.23.5\ntorchvision\nmmcv-contrib==0.1\n", path="requirements.txt"),
    )
