from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety, Shape, keyword


class TorchLoad(OwnCodeCodemod):
    """With `--stack onedl`, keep a fork's own `torch.load` able to read checkpoints.

    From torch 2.6 it refuses anything but tensors by default, and mmengine's checkpoints also
    hold its message hub.
    """

    id = "fork-torch-load"
    version = "3.0"
    safety = Safety.REVIEW
    shapes = (Shape.FORK,)
    triggers = ("load",)
    examples = (
        Example(
            "import torch\n\nstate = torch.load(path)\n",
            "import torch\n\nstate = torch.load(path, weights_only=False)\n",
            stack="onedl",
            findings=(Safety.REVIEW,),
        ),
        Example("import torch\n\nstate = torch.load(path, weights_only=True)\n", stack="onedl"),
        Example("import torch\n\nstate = torch.load(path)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls("torch.load") if context.stack == "onedl" else ():
            if keyword(call, "weights_only") is None:
                with file.edit_call(call) as edit:
                    edit.set("weights_only", "False")
                message = "this still unpickles whatever the file holds, as it did before torch 2.6"
                fix = "load only files that you trust, or pass True where they hold only tensors"
                context.report(Safety.REVIEW, file.path, call, message, fix)
