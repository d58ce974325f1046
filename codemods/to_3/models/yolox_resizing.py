from typing import Any

from codemods.to_3.config_helpers import ON_STOCK_MMDET, as_list, insert_after, native_model
from migrate.api import Config, ConfigCodemod, Context, Example, Section

_OLD_ARGUMENTS = ("input_size", "size_multiplier", "random_size_range", "random_size_interval")


class YoloxResizing(ConfigCodemod):
    """Move YOLOX's random resizing of batches from the detector to `data_preprocessor`.

    2.x did it by default, so without this step training would silently use one size.
    """

    id = "yolox-resizing"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/yolox.py",
            before="model = dict(type='YOLOX', random_size_range=(10, 20))\n",
            after="""
                model = dict(
                    type='YOLOX',
                    data_preprocessor=dict(
                        type='DetDataPreprocessor',
                        batch_augments=[
                            dict(
                                type='BatchSyncRandomResize',
                                random_size_range=(320, 640),
                                size_divisor=32,
                                interval=10)
                        ]))
            """,
        ),
        Example(
            path="configs/new.py",
            before="model = dict(type='YOLOX', data_preprocessor=dict(pad_size_divisor=32))\n",
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        model = native_model(config)
        if model.get("type") != "YOLOX":
            return
        if "data_preprocessor" in model and model.keys().isdisjoint(_OLD_ARGUMENTS):
            return
        old = {name: model.pop(name) for name in _OLD_ARGUMENTS if name in model}
        hooks = as_list(config.get("custom_hooks"))
        # Before 2.18 a hook did the resizing, once an epoch.
        for hook in [hook for hook in hooks if hook.get("type") == "SyncRandomSizeHook"]:
            old.setdefault("random_size_range", hook.get("ratio_range", (14, 26)))
            config["custom_hooks"].remove(hook)
        if "data_preprocessor" not in model:
            insert_after(model, "type", "data_preprocessor", Section(type="DetDataPreprocessor"))
        settings = model["data_preprocessor"]
        settings["batch_augments"] = [_resizing(old, as_list(settings.get("batch_augments")))]


def _resizing(old: dict[str, Any], inherited: list[Any]) -> dict[str, Any]:
    before = inherited[-1] if inherited else {}
    step = old.get("size_multiplier", before.get("size_divisor", 32))
    sizes = before.get("random_size_range", (15 * step, 25 * step))
    if "random_size_range" in old:
        sizes = tuple(size * step for size in old["random_size_range"])
    return dict(
        type="BatchSyncRandomResize",
        random_size_range=sizes,
        size_divisor=step,
        interval=old.get("random_size_interval", before.get("interval", 10)),
    )
