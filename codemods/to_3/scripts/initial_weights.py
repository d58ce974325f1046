from codemods.mmdet.imports import imports_from
from codemods.to_3.plugin_code import PLUGIN
from codemods.to_3.scripts.initialising import initialise_built_models
from migrate.api import Context, Example, PythonCodemod, PythonFile

_SCRIPT = """
    from mmdet.apis import train_detector
    from mmdet.models import build_detector

    model = build_detector(cfg.model){}
    train_detector(model, datasets, cfg)
    """


class InitialWeights(PythonCodemod):
    """With `--to 2`, make a training script initialise the model that it builds.

    From 2.12 the constructor no longer does, and no pretrained weights would be loaded. On the
    way to 3, `script-training` and `script-objects` see to that.
    """

    id = "initial-weights"
    version = "2.12"
    shapes = PLUGIN
    triggers = ("build_detector",)
    examples = (
        Example(_SCRIPT.format(""), _SCRIPT.format("\n    model.init_weights()"), path="train.py"),
        Example(
            "from mmdet.models import build_detector\n\nnet = build_detector(a)\n", path="a.py"
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if context.last_hop and imports_from(file, "mmdet"):
            initialise_built_models(file)
