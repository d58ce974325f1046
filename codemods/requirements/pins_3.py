from codemods.requirements.codemod import PinsCodemod
from migrate.api import Example

_OLD = "mmcv-full>=1.7.0,<1.8.0\nyapf<=0.40.1\nmmdet==2.28.2\nnumpy<2\n"


class Pins(PinsCodemod):
    """Ask for mmengine, mmcv 2 and mmdet 3 in versions that work together.

    `mmcv-full` has no 2.x release, and mmdet 3.3.0 refuses mmcv 2.2.0. With `--stack onedl` the
    maintained forks replace mmengine and mmdet; they have the same import names, so the two
    families must never be installed together. With `--stack portable`, mmcv-lite replaces mmcv,
    and torch and numpy have no ceiling. It covers the same places as `pins-2`.
    """

    id = "pins-3"
    version = "3.0"
    examples = (
        Example(
            _OLD,
            """
            mmcv>=2.0.0,<2.2.0
            mmengine>=0.10.7,<1.0.0
            setuptools<80
            mmdet==3.3.0
            numpy<2
            """,
            path="requirements.txt",
        ),
        Example(
            _OLD,
            """
            mmcv>=2.2.0,<2.3.0
            onedl-mmengine>=0.10.12,<1.0.0
            onedl-mmdetection==3.5.1
            numpy>=2
            """,
            path="requirements.txt",
            stack="onedl",
        ),
        Example(
            _OLD + "torch==1.13.1\n",
            """
            mmcv-lite>=2.1.0,<2.2.0
            mmengine>=0.10.7,<1.0.0
            setuptools<80
            mmdet==3.3.0
            numpy>=2
            torch>=2.6
            """,
            path="requirements.txt",
            stack="portable",
        ),
        Example(
            "Run `pip install torch==1.13.1`, or pip install torch as you like.\n",
            "Run `pip install torch==2.1.2`, or pip install torch as you like.\n",
            path="docs/INSTALL.md",
        ),
        Example("- Now needs `pip install torch==1.13.1`\n", path="CHANGELOG.md"),
        Example("import kit.mmdet2 as mmdet\n\nmmdet_maximum_version = '3.0.0'\n", path="kit/a.py"),
        Example("mmdet==3.3.0\nPyYAML>=5.1\n", path="requirements.txt"),
    )
