import ast

from codemods.mmdet.imports import is_added
from codemods.mmdet.release import registrations
from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Context, Example, PythonCodemod, PythonFile, dotted


class OptimizerConstructors(PythonCodemod):
    """Register an optimizer constructor where mmengine looks for one.

    mmengine passes a constructor other arguments and expects a wrapper back. The class stays as
    it is, on a parent with mmcv's rules for parameter groups; `register_constructor` wraps it.
    """

    id = "optimizer-constructors"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("OPTIMIZER_BUILDERS",)
    examples = (
        Example(
            """
            from mmcv.runner import OPTIMIZER_BUILDERS, DefaultOptimizerConstructor


            @OPTIMIZER_BUILDERS.register_module()
            class LayerDecay(DefaultOptimizerConstructor):
                pass
            """,
            """
            from mmcv.runner import DefaultOptimizerConstructor

            from mmdet_compat.constructors import register_constructor


            @register_constructor()
            class LayerDecay(DefaultOptimizerConstructor):
                pass
            """,
            path="decay.py",
        ),
        Example("from mmcv.runner import OPTIMIZER_BUILDERS\n", path="decay.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for node in [] if is_added(file.path) else file.nodes(ast.ClassDef):
            for method, _ in registrations(node):
                if (file.qualified(method.value) or dotted(method.value) or "").endswith(
                    "OPTIMIZER_BUILDERS"
                ):
                    register = use_support(context, file, "constructors.register_constructor")
                    is_bare = method in node.decorator_list
                    file.replace(method, f"{register}()" if is_bare else register)
