import re
from typing import Any

from codemods.to_3.config_helpers import ON_STOCK_MMDET
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, clone

_PLACEHOLDER = re.compile(r"\$\{([a-zA-Z\d_.]*)\}")
_ABSENT: Any = object()


class Placeholders(ConfigCodemod):
    """Fill in `${key}` placeholders and apply `model_wrapper`, as the 2.x scripts did.

    The 3.x scripts do neither, and would pass such a string on as it stands.
    """

    id = "config-placeholders"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/fold.py",
            before="""
                fold = 2
                load_from = 'runs/fold${fold}/latest.pth'
            """,
            after="""
                fold = 2
                load_from = 'runs/fold2/latest.pth'
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(path="configs/plain.py", before="load_from = 'runs/$latest.pth'\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if "${" in repr(config):
            old = Config(config.path, config)
            for key in config:
                config[key] = _filled(config[key], old, config)
        if config.get("model_wrapper") and "model" in config:
            config["model"] = config.pop("model_wrapper")


def _filled(value: Any, old: Config, config: Config) -> Any:
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            value[key] = _filled(value[key], old, config)
    elif isinstance(value, tuple) and "${" in repr(value):
        return tuple(_filled(item, old, config) for item in value)
    elif isinstance(value, str) and (keys := _PLACEHOLDER.findall(value)):
        if any(old.find(key, _ABSENT) is _ABSENT for key in keys):
            message = f"nothing in 3.x fills in `{value}`, and the config does not define it"
            config.report(Safety.MANUAL, [value], message, "write the value out")
            return value
        message = f"`{value}` is now written out, so `--cfg-options` no longer reaches it"
        config.report(Safety.REVIEW, [value], message, "override the setting itself instead")
        if _PLACEHOLDER.fullmatch(value):
            return clone(old.find(keys[0]))
        return _PLACEHOLDER.sub(lambda match: str(old.find(match[1])), value)
    return value
