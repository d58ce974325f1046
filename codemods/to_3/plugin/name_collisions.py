import ast

from codemods.mmdet.release import registrations
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin.taken_types import SWIN, new_names
from codemods.to_3.plugin_code import OwnClass
from migrate.api import Context, Example, PythonFile, Safety


class NameCollisions(ClassCodemod):
    """Register a class under a new name when mmdet 3.3 or mmengine has taken its own.

    Forcing the name would replace the stock class for every config, and a registry of its own
    would build the stock class in silence. The class keeps its Python name.
    """

    id = "name-collisions"
    examples = (
        Example(
            SWIN.format("", "SwinTransformer"),
            SWIN.format("name='CustomSwinTransformer'", "SwinTransformer"),
            path="swin.py",
            findings=(Safety.SAFE,),
        ),
        Example(SWIN.format("", "PatchNet"), path="patchnet.py"),
    )

    def run(self, context: Context) -> None:
        if context.once(new_names):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        super().visit(file, context)
        names = context.once(new_names) if self.takes(file, context) else {}
        for argument in file.nodes(ast.keyword):
            value = argument.value
            if argument.arg == "type" and isinstance(value, ast.Constant) and value.value in names:
                file.replace(value, file.style.adapt(repr(names[str(value.value)])))

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        for method, name in registrations(own.node):
            if not (new := context.once(new_names).get(name)):
                continue
            call, text = file.parent(method), file.style.adapt(repr(new))
            if isinstance(call, ast.Call):
                with file.edit_call(call) as edit:
                    edit.remove("force", 1)
                    edit.set("name", text, 0)
            else:
                file.replace(method, f"{file.code(method)}(name={text})")
            message = f"the type {name} now belongs to mmdet 3.3 or mmengine; this one is {new}"
            context.report(Safety.SAFE, file.path, own.node, message)
