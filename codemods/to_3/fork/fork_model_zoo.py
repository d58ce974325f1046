import ast

from migrate.api import Context, Example, PythonCodemod, PythonFile, Shape

LISTS = {
    "open_mmlab.json": "openmmlab.json",
    "mmcls.json": "mmcls.json",
    "deprecated.json": "deprecated.json",
}


class ModelZoo(PythonCodemod):
    """Keep `open-mmlab://` and `torchvision://` working in a copy of mmcv's checkpoint loader.

    Such copies read address lists from inside mmcv, which mmengine now ships, and from
    `model_urls` tables, which torchvision has removed.
    """

    id = "fork-model-zoo"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("model_zoo/", "def get_torchvision_models")
    examples = (
        Example(
            """
            import os.path as osp

            import mmcv


            def get_torchvision_models():
                return getattr(resnet, 'model_urls')


            def get_external_models():
                return osp.join(mmcv.__path__[0], 'model_zoo/open_mmlab.json')
            """,
            """
            import os.path as osp

            import mmengine
            from mmengine.runner import get_torchvision_models


            def get_external_models():
                return osp.join(mmengine.__path__[0], 'hub/openmmlab.json')
            """,
        ),
        Example("PATH = join(ROOT, 'model_zoo/open_mmlab.json')\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for folder in file.references("mmcv.__path__"):
            statement = file.statement(folder)
            for text in file.nodes(ast.Constant, statement):
                directory, _, name = str(text.value).partition("/")
                if directory == "model_zoo" and name in LISTS:
                    file.replace(folder, f"{file.require('mmengine')}.__path__")
                    file.replace(text, file.style.adapt(f"'hub/{LISTS[name]}'"))
        for function in file.tree.body:
            is_copy = getattr(function, "name", "") == "get_torchvision_models"
            if is_copy and "'model_urls'" in file.code(function).replace('"', "'"):
                imports = [one for one in file.tree.body if isinstance(one, ast.Import)]
                last = [one for one in imports if one.lineno < function.lineno][-1:]
                code = "from mmengine.runner import get_torchvision_models"
                if last:
                    file.remove(function)
                    file.insert_after(last[0], code)
                else:
                    file.replace_statement(function, code)
