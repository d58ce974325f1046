"""Old APIs that no codemod can replace."""

import ast

from codemods.libraries.removed_names import MOVED_MODULES, RENAMED
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.renaming import may_use, outside_uses
from migrate.api import Context, Example, PythonFile, Safety, Shape

GONE = {
    **{name: f"use {new}" for name, new in (RENAMED | MOVED_MODULES).items()},
    "mmcv.runner.parallel_test": "test with MMDistributedDataParallel, as tools/test.py does",
    "mmcv.runner.checkpoint.load_url_dist": "use mmcv.runner.checkpoint.load_from_http",
    "mmcv.runner.checkpoint.open_mmlab_model_urls": "use get_external_models()",
    "mmcv.runner.hooks.logger.pavi.PaviClient": "log with TensorboardLoggerHook instead",
    **{
        f"mmcv.runner.hooks.lr_updater.{name}LrUpdaterHook": "use CosineAnnealingLrUpdaterHook"
        for name in ("Cosine", "CosineAnealing")
    },
    "mmcv.runner.runner": "use mmcv.runner.EpochBasedRunner",
    "mmcv.opencv_info": "assume OpenCV 3 or later",
    "mmcv.ops.wrappers": "use the classes of mmcv.cnn",
    "numpy.asscalar": "call the array's .item()",
    "torch._six": "use Python's own equivalent",
    "torch.legacy": "rewrite the layer with torch.nn",
    "torch.utils.ffi": "rebuild the extension with torch.utils.cpp_extension",
    "torch.utils.serialization": "convert the Lua weights with an old torch, and use torch.load",
    **{f"torch.{name}": "use the torch.fft module" for name in ("rfft", "irfft", "ifft")},
    **{
        f"torch.{name}": "use its successor in torch.linalg, whose arguments differ"
        for name in ("gesv", "gels", "potrf", "potrs", "trtrs", "symeig", "eig", "solve", "lstsq")
    },
    **{f"scipy.misc.{name}": "use mmcv or Pillow" for name in ("imread", "imsave", "imresize")},
}
# A fork has these itself; a plugin loses them when its installed mmdet becomes 2.x.
GONE_FROM_MMDET = {
    "mmdet.ops": "use mmcv.ops, whose boxes have no extra pixel, or mmcv.cnn",
    "mmdet.models.registry": "use mmdet.models.builder",
    "mmdet.datasets.registry": "use mmdet.datasets.builder",
    "mmdet.models.anchor_heads": "port the class to mmdet.models.dense_heads",
    **{
        f"mmdet.models.{name}": f"port the class to mmdet.models.roi_heads.{name}"
        for name in ("bbox_heads", "mask_heads", "roi_extractors", "shared_heads")
    },
    "mmdet.models.utils.ConvModule": "use mmcv.cnn.ConvModule",
    "mmdet.core.anchor_target": "use the head's get_targets",
    "mmdet.core.delta2bbox": "use the head's bbox_coder",
    "mmdet.core.bbox2delta": "use the head's bbox_coder",
}


class Leftovers(OwnCodeCodemod):
    """Name each use of a removed API that has no exact successor."""

    id = "removed-apis"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        Example("import torch\n\nspectrum = torch.rfft(x, 2)\n", findings=(Safety.MANUAL,)),
        Example(
            "from mmdet.models.anchor_heads import AnchorHead\n",
            path="head.py",
            shape=Shape.PLUGIN,
            findings=(Safety.MANUAL,),
        ),
        Example("from mmdet.models.anchor_heads import AnchorHead\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        project = context.project
        installed_1x = project.shape is not Shape.FORK and project.origin.major < 2
        gone = GONE | GONE_FROM_MMDET if installed_1x else GONE
        if not may_use(file, gone):
            return
        roots = tuple({name.partition(".")[0] for name in gone})
        uses: list[tuple[ast.AST, str]] = [*file.imported(), *outside_uses(file, roots)]
        for node, name in uses:
            # An attribute is met again as the inner part of a longer chain; an import is not.
            parts = name.split(".")
            prefixes = [".".join(parts[: end + 1]) for end in range(len(parts))]
            for old in prefixes if isinstance(node, ast.alias) else [name]:
                if old in gone and not _has_fallback(file, node):
                    context.report(Safety.MANUAL, file.path, node, f"{old} is gone", gone[old])
                    break


def _has_fallback(file: PythonFile, node: ast.AST) -> bool:
    return isinstance(node, ast.alias) and file.enclosing(node, ast.Try) is not None
