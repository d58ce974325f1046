import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN, is_native
from migrate.api import Context, Example, PythonFile

METHOD = "forward_dummy"


class DummyForward(OwnCodeCodemod):
    """Give a script that counts operations the `forward_dummy` that detectors have lost.

    mmdet 3's own way needs data samples, and decodes proposals, whose number depends on the
    weights. The support function runs the same layers on the same number of boxes as before.
    """

    id = "dummy-forward"
    version = "3.0"
    shapes = PLUGIN
    triggers = (METHOD,)
    examples = (
        Example(
            """
            if hasattr(model, 'forward_dummy'):
                print(model.forward_dummy(image))
                model.forward = model.forward_dummy
            """,
            """
            from functools import partial

            from mmdet_compat.dummy_forward import forward_dummy

            if hasattr(model, '_forward'):
                print(forward_dummy(model, image))
                model.forward = partial(forward_dummy, model)
            """,
            path="get_flops.py",
        ),
        Example(
            """
            class Detector:
                def forward_dummy(self, image):
                    return self.head.forward_dummy(image)
            """,
            path="detector.py",
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not is_native(context, file):
            return
        for use in file.nodes(ast.Attribute):
            is_read = use.attr == METHOD and isinstance(use.ctx, ast.Load)
            if is_read and not file.enclosing(use, ast.ClassDef):
                function = use_support(context, file, f"dummy_forward.{METHOD}")
                call, model = file.parent(use), file.code(use.value)
                if isinstance(call, ast.Call) and call.func is use:
                    with file.edit_call(call) as edit:
                        edit.rename(function)
                        edit.insert(0, model)
                else:
                    file.replace(use, f"{file.require('functools.partial')}({function}, {model})")
        for test in file.calls_named("hasattr"):
            match test.args:
                case [_, ast.Constant("forward_dummy") as name]:
                    if not file.enclosing(test, ast.ClassDef):
                        file.replace(name, file.style.adapt("'_forward'"))
