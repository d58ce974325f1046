from codemods.shared.pruning import remove_definitions
from codemods.to_3.plugin.apex import HOOK, is_apex_part
from codemods.to_3.plugin_code import PLUGIN, old_files, own_classes
from migrate.api import Codemod, Context, Example, Safety


class ApexParts(Codemod):
    """Remove the copied runner and optimizer hook that trained with apex.

    `AmpOptimWrapper` scales the loss and saves the scaler, and `accumulative_counts` does what
    `update_interval` did; `apex-settings` moves the configs there. A runner or hook that does
    anything more is kept, by carrying.
    """

    id = "apex-parts"
    version = "3.0"
    shapes = PLUGIN
    safety = Safety.REVIEW
    examples = (
        Example(
            "import optimizer\nimport torch\n",
            "import torch\n",
            path="train.py",
            given={"optimizer.py": HOOK.format("step")},
            then={"optimizer.py": None},
            findings=(Safety.REVIEW,),
        ),
        Example(HOOK.format("perturb"), path="optimizer.py"),
    )

    def run(self, context: Context) -> None:
        for own in [own for own in own_classes(context) if is_apex_part(context, own)]:
            path = own.info.file.path
            if context.selected(path) and path in context.scan.fact(old_files):
                message = f"{own.info.name} is removed: AmpOptimWrapper does its work, without apex"
                fix = "torch's mixed precision rounds differently from apex O1; watch a first run"
                now = context.classes.get(own.info.qualified, path) or own.info
                context.report(Safety.REVIEW, path, now.node, message, fix)
                remove_definitions(context, path, {own.info.name})
