from codemods.mmdet.imports import CARRIED, is_added, is_carried, other_toolbox
from codemods.mmdet.mmcv_names import SUPPORTED
from codemods.shared.support import add_support
from codemods.to_3.mmcv_imports import MmcvImports
from codemods.to_3.model_zoo import follow_model_zoo
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Context, Example, PythonFile, Safety

_SHARED = ("containers", "registry", "logs", "checkpoints", "gradients", "optimizers", "host")


class PluginMmcvNames(MmcvImports):
    """Point a plugin's mmcv names at their successors.

    As for a fork, except that hooks and their registry are mmengine's own. `@auto_fp16` goes,
    because `AmpOptimWrapper` does its work; `@force_fp32` stays and acts under that wrapper.
    """

    id = "plugin-mmcv-names"
    version = "3.0"
    shapes = PLUGIN
    supported = {
        **{name: place for name, place in SUPPORTED.items() if place.startswith(_SHARED)},
        **{name: f"fp16.{name}" for name in ("auto_fp16", "wrap_fp16_model", "cast_tensor_type")},
        "force_fp32": "precision.force_fp32",
        "MMDataParallel": "loops.MMDataParallel",
        "MMDistributedDataParallel": "loops.MMDistributedDataParallel",
    }
    examples = (
        Example(
            """
            from mmcv.runner import BaseModule, auto_fp16, force_fp32


            class Neck(BaseModule):
                @auto_fp16()
                def forward(self, maps):
                    return self.fuse(maps)

                @force_fp32()
                def fuse(self, maps):
                    return sum(maps)
            """,
            """
            from mmengine.model import BaseModule

            from mmdet_compat.precision import force_fp32


            class Neck(BaseModule):
                def forward(self, maps):
                    return self.fuse(maps)

                @force_fp32()
                def fuse(self, maps):
                    return sum(maps)
            """,
            path="neck.py",
        ),
        Example(
            "from mmcv.runner import BaseModule\nfrom mmseg.ops import resize\n",
            path="decoder.py",
            findings=(Safety.MANUAL,),
        ),
        Example("from mmcv.cnn import ConvModule\n", path="neck.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files("import"):
            if context.selected(file.path) and (found := other_toolbox(file)):
                message = f"not migrated: it is built on {found[1]}, which has its own 2.0 series"
                fix = f"port it with {found[1]}'s migration guide, or keep its old environment"
                context.report(Safety.MANUAL, file.path, found[0], message, fix)
        for path in filter(context.selected, context.code_paths("auto_fp16")):
            context.edit(path, _drop_auto_fp16)
        for path in filter(context.selected, context.code_paths("model_zoo/", "model_urls")):
            context.edit(path, follow_model_zoo)
        super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        if CARRIED not in file.path.split("/") and not other_toolbox(file):
            super().visit(file, context)

    def target(self, file: PythonFile, context: Context, qualified: str) -> str | None:
        name = qualified.rpartition(".")[2]
        if name == "force_fp32" and is_carried(file):
            return f"{add_support(context, 'fp16')}.{name}"
        if name == "OPTIMIZERS":
            return "mmengine.registry.OPTIMIZERS"
        return super().target(file, context, qualified)


def _drop_auto_fp16(file: PythonFile) -> None:
    if is_added(file.path) or is_carried(file) or other_toolbox(file):
        return
    for call in file.calls(*(name for _, name in file.imported() if name.endswith(".auto_fp16"))):
        keeps_output = any(one.arg == "out_fp32" for one in call.keywords)
        if call in getattr(file.parent(call), "decorator_list", ()) and not keeps_output:
            last = call.end_lineno or call.lineno
            file.splice(file.line_start(call.lineno), file.line_start(last + 1), "")
