from codemods.to_3.model_zoo import follow_model_zoo
from migrate.api import Context, Example, PythonCodemod, PythonFile, Shape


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
        follow_model_zoo(file)
