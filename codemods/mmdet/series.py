"""Which series of mmdet a file is spelled for."""

import ast
from collections.abc import Iterator

from codemods.mmdet.config_files import entries, stated_types
from migrate.api import PythonFile

Sign = tuple[int, int, str]
"""A series, and the line and spelling that only it has."""

_KEYS = {
    1: {"anchor_scales", "anchor_ratios", "anchor_strides", "with_crowd"},
    2: {
        *("samples_per_gpu", "imgs_per_gpu", "lr_config", "optimizer_config", "img_norm_cfg"),
        *("checkpoint_config", "log_config", "total_epochs", "data", "evaluation", "runner"),
        "optimizer",
    },
    3: {
        *("train_dataloader", "optim_wrapper", "param_scheduler", "default_hooks"),
        "data_preprocessor",
    },
}
#: These have no anchors to give 1.x away.
_ANCHOR_FREE = {"FCOSHead", "FoveaHead", "RepPointsHead"}
_MODULES = {
    1: (
        *("mmdet.models.registry.", "mmdet.models.anchor_heads.", "mmdet.models.bbox_heads."),
        *("mmdet.models.mask_heads.", "mmdet.datasets.registry."),
    ),
    2: (
        *("mmcv.runner.", "mmcv.parallel.", "mmcv.Config.", "mmdet.core."),
        *("mmdet.models.builder.", "mmdet.datasets.builder.", "mmdet.models.build_detector."),
        *("mmdet.apis.show_result.", "mmdet.apis.show_result_pyplot."),
    ),
    3: ("mmengine.", "mmdet.registry.", "mmdet.structures."),
}


def config_series(file: PythonFile) -> Sign | None:
    keys = {key: line for key, _, line in entries(file)}
    signs = [(n, line, key) for key, line in keys.items() for n in _KEYS if key in _KEYS[n]]
    for name, line in stated_types(file).items():
        if name == "SharedFCBBoxHead" or (name in _ANCHOR_FREE and "imgs_per_gpu" in keys):
            signs.append((1, line, name))
    # 3.x configs still say `optimizer`, inside `optim_wrapper`.
    return min([sign for sign in signs if sign[0] == 3] or signs, default=None)


def code_series(file: PythonFile) -> Sign | None:
    """The oldest series present, since that is where the migration has to start."""
    return min(_code_signs(file), default=None)


def _code_signs(file: PythonFile) -> Iterator[Sign]:
    names = [(alias.lineno, name) for alias, name in file.imported()]
    for node in file.nodes(ast.Attribute):
        names.append((node.lineno, file.qualified(node) or ""))
        if node.attr in ("CLASSES", "show_result"):
            yield 2, node.lineno, node.attr
    for line, name in names:
        yield from ((n, line, name) for n in _MODULES if f"{name}.".startswith(_MODULES[n]))
