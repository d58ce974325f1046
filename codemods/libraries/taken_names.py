"""Names that a fork registers with mmcv, and that mmcv has since taken itself."""

import ast

from codemods.mmdet.imports import imports_from
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import support_package
from migrate.api import Context, Example, PythonFile, Shape, keyword, last_name

# What mmcv 1.7 registers and mmcv 0.5 did not, by registry.
TAKEN = {
    "CONV_LAYERS": "Conv2dAdaptivePadding ConvAWS ConvTranspose2d ConvTranspose3d ConvWS deconv "
    "DCN DCNv2 SAC",
    "NORM_LAYERS": "MMSyncBN",
    "ATTENTION": "MultiScaleDeformableAttention",
    "ACTIVATION_LAYERS": "Clamp Clip GELU HSigmoid HSwish SiLU Sigmoid Swish Tanh",
    "UPSAMPLE_LAYERS": "carafe deconv3d",
    "PLUGIN_LAYERS": "ContextBlock ConvModule CrissCrossAttention GeneralizedAttention NonLocal2d",
    "DROPOUT_LAYERS": "DropPath Dropout",
    "INITIALIZERS": "Caffe2Xavier TruncNormal",
    "OPTIMIZERS": "AdamW NAdam RAdam",
    "HOOKS": (
        "CosineAnnealingLrUpdaterHook CosineRestartLrUpdaterHook CyclicLrUpdaterHook EMAHook "
        "FlatCosineAnnealingLrUpdaterHook LinearAnnealingLrUpdaterHook OneCycleLrUpdaterHook "
        "CosineAnnealingMomentumUpdaterHook OneCycleMomentumUpdaterHook StepMomentumUpdaterHook "
        "Fp16OptimizerHook GradientCumulativeFp16OptimizerHook GradientCumulativeOptimizerHook "
        "ClearMLLoggerHook MlflowLoggerHook NeptuneLoggerHook ProfilerHook SyncBuffersHook"
    ),
}
# Importing mmcv.ops registers every layer, and fails if the fork was first.
NOT_LAYERS = ("INITIALIZERS", "OPTIMIZERS", "HOOKS")


class TakenNames(OwnCodeCodemod):
    """Keep the fork's own class under a name that mmcv now registers too.

    Otherwise the import fails with "is already registered". The fork's configs and checkpoints
    mean its own class, so that one wins.
    """

    id = "taken-names"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = tuple(TAKEN)
    examples = (
        Example(
            """
            from mmcv.cnn import CONV_LAYERS

            @CONV_LAYERS.register_module(name='SAC')
            class SAConv2d: ...
            """,
            """
            import mmcv.ops
            from mmcv.cnn import CONV_LAYERS

            @CONV_LAYERS.register_module(name='SAC', force=True)
            class SAConv2d: ...
            """,
        ),
        Example(
            "import mmcv\n@mmcv.runner.HOOKS.register_module\nclass EMAHook: ...\n",
            "import mmcv\n@mmcv.runner.HOOKS.register_module(force=True)\nclass EMAHook: ...\n",
        ),
        Example("from mmcv.runner import HOOKS\n\n@HOOKS.register_module()\nclass Mine: ...\n"),
        Example("from .registry import HOOKS\n\n@HOOKS.register_module()\nclass EMAHook: ...\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for node in file.nodes(ast.Attribute):
            owner = file.qualified(node.value) if node.attr == "register_module" else None
            package, _, registry = context.classes.resolve(owner or "").rpartition(".")
            if not package.startswith("mmcv"):
                continue
            parent = file.parent(node)
            call = parent if isinstance(parent, ast.Call) else None
            name = _registered_name(file, call or node)
            if name not in TAKEN.get(registry, "").split() or (call and keyword(call, "force", 1)):
                continue
            if call is None:
                file.replace(node, f"{file.code(node)}(force=True)")
            else:
                with file.edit_call(call) as edit:
                    edit.set("force", "True")
            has_ops = imports_from(file, "mmcv.ops", f"{support_package(context)}.operators")
            if registry not in NOT_LAYERS and not has_ops:
                file.require_as("mmcv.ops", "mmcv", whole=True)


def _registered_name(file: PythonFile, registration: ast.expr) -> object:
    if isinstance(registration, ast.Call):
        if name := keyword(registration, "name", 0):
            return getattr(name, "value", None)
        if module := keyword(registration, "module"):
            return last_name(module)
    return getattr(file.parent(registration), "name", None)
