from codemods.shared.support import support_type
from codemods.to_3.config_helpers import ON_STOCK_MMDET
from migrate.api import Config, ConfigCodemod, Context, Example, Shape

_CONFIG = "auto_resume = True\n"


class OldCheckpoints(ConfigCodemod):
    """Add a hook that lets mmengine resume from a checkpoint of mmdet 2.x.

    Without it, resuming fails, and `--resume` passes over `latest.pth` to start anew. It is added
    where the config resumes, or imports code of the project anyway.
    """

    id = "old-checkpoints"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            _CONFIG,
            """
            auto_resume = True
            default_hooks = dict(
                old_checkpoints=dict(
                    type='mmdet_compat.old_checkpoints.OldCheckpointHook'))
            """,
            path="configs/more.py",
        ),
        Example(_CONFIG.replace("True", "False"), path="configs/plain.py", shape=Shape.CONFIGS),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        resumes = config.get("resume_from") or config.get("auto_resume")
        has_code = context.project.shape is Shape.PLUGIN and (
            config.get("custom_imports") or context.scan.fact(_has_training_script)
        )
        if not config.is_fragment and (resumes or (has_code and "optimizer" in config)):
            hook = support_type(context, "old_checkpoints.OldCheckpointHook")
            config.put("default_hooks.old_checkpoints", dict(type=hook))


def _has_training_script(scan: Context) -> bool:
    return any(file.calls_named("train_detector") for file in scan.python_files("train_detector"))
