"""Names that numpy, torch, Pillow, mmcv and Python itself have moved or dropped."""

import collections.abc

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.renaming import may_use, rename_uses
from migrate.api import Context, Example, PythonFile

RENAMED = {
    **{f"numpy.{name}": name for name in ("int", "float", "bool", "object", "str", "complex")},
    "numpy.long": "int",
    "numpy.unicode": "str",
    "numpy.float_": "numpy.float64",
    "numpy.int0": "numpy.intp",
    "numpy.bool8": "numpy.bool_",
    "numpy.string_": "numpy.bytes_",
    "numpy.unicode_": "numpy.str_",
    "numpy.NaN": "numpy.nan",
    "numpy.NAN": "numpy.nan",
    "numpy.Inf": "numpy.inf",
    "numpy.infty": "numpy.inf",
    "numpy.product": "numpy.prod",
    "numpy.cumproduct": "numpy.cumprod",
    "numpy.alltrue": "numpy.all",
    "numpy.sometrue": "numpy.any",
    "numpy.round_": "numpy.round",
    "numpy.row_stack": "numpy.vstack",
    **{f"numpy.lib.npyio.{one}": f"numpy.{one}" for one in ("load", "save", "loadtxt", "savetxt")},
    **{f"collections.{name}": f"collections.abc.{name}" for name in collections.abc.__all__},
    "fractions.gcd": "math.gcd",
    "time.clock": "time.perf_counter",
    "inspect.getargspec": "inspect.getfullargspec",
    "PIL.Image.ANTIALIAS": "PIL.Image.LANCZOS",
    "PIL.Image.LINEAR": "PIL.Image.BILINEAR",
    "PIL.Image.CUBIC": "PIL.Image.BICUBIC",
    "torch._six.string_classes": "str",
    "torch._six.int_classes": "int",
    "torch._six.inf": "math.inf",
    "torch._six.nan": "math.nan",
    "torch._six.container_abcs": "collections.abc",
    "torchvision.models.utils.load_state_dict_from_url": "torch.hub.load_state_dict_from_url",
    "mmcv.runner.utils.get_dist_info": "mmcv.runner.get_dist_info",
    "mmcv.runner.utils.master_only": "mmcv.runner.master_only",
    "mmcv.runner.runner.Runner": "mmcv.runner.Runner",
    **{
        f"mmcv.image.colorspace.{name}": f"mmcv.image.{name}"
        for name in ("solarize", "posterize", "iminvert")
    },
}
# Private from numpy 2 on. Editors import from them by themselves.
_OF_NUMPY = """arraypad arraysetops function_base histograms index_tricks nanfunctions polynomial
    shape_base twodim_base type_check ufunclike"""
MOVED_MODULES = {
    **{f"numpy.lib.{name}": "numpy" for name in _OF_NUMPY.split()},
    "mmcv.cnn.weight_init": "mmcv.cnn",
    **{
        f"mmcv.image.{package}{name}": "mmcv.image"
        for package in ("", "transforms.")
        for name in ("geometry", "normalize", "resize")
    },
    "mmcv.image.transforms.colorspace": "mmcv.image",
    "mmcv.image.transforms": "mmcv.image",
}
PACKAGES = tuple({name.partition(".")[0] for name in RENAMED})
_ALL_OLD = (*RENAMED, *MOVED_MODULES)


def successor(name: str) -> str | None:
    module, _, last = name.rpartition(".")
    if module not in MOVED_MODULES or last.startswith(("*", "_")) or name in MOVED_MODULES:
        return RENAMED.get(name)
    moved = f"{MOVED_MODULES[module]}.{last}"
    return RENAMED.get(moved, moved)


class RemovedNames(OwnCodeCodemod):
    """Replace removed numpy, collections, torch, Pillow and mmcv names by their equals.

    Each successor is the same object or gives the same result, on every target stack.
    """

    id = "removed-names"
    version = "2.x"
    examples = (
        Example(
            """
            import numpy as np

            keep = np.zeros(3, dtype=np.bool).astype(np.float) * np.NaN
            """,
            """
            import numpy as np

            keep = np.zeros(3, dtype=bool).astype(float) * np.nan
            """,
        ),
        Example(
            """
            from collections import OrderedDict, Sequence

            from mmcv.cnn.weight_init import normal_init
            from torch._six import string_classes

            isinstance(OrderedDict(), (Sequence, string_classes, normal_init))
            """,
            """
            from collections import OrderedDict
            from collections.abc import Sequence

            from mmcv.cnn import normal_init

            isinstance(OrderedDict(), (Sequence, str, normal_init))
            """,
        ),
        Example(
            "from numpy.lib.arraypad import pad\n\npad(x, 1)\n",
            "from numpy import pad\n\npad(x, 1)\n",
        ),
        Example("from numpy.lib.arraypad import _as_pairs\n\n_as_pairs(x, 1)\n"),
        Example(
            "import collections\n\nisinstance(x, collections.Mapping)\n",
            "from collections.abc import Mapping\n\nisinstance(x, Mapping)\n",
        ),
        Example(
            """
            import numpy as np

            def cast(np, x):
                return np.int, x.float(), 'np.float'

            np.float32, np.bool_
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not may_use(file, _ALL_OLD):
            return
        rename_uses(file, PACKAGES, successor)
