import re
from collections.abc import Iterator
from typing import Any

from codemods.mmdet.moved_keys import SPLITS
from codemods.mmdet.signatures import is_own_class, signatures
from codemods.to_3.config_helpers import ON_STOCK_MMDET, as_list, native_model
from codemods.to_3.data.splits import wrapped
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape

#: Keys whose value is built from a registry; others, such as `nms`, only look like it.
_BUILT = re.compile(
    r"model|backbone|neck|\w*head|loss_\w+|\w*assigner|sampler|\w*(coder|extractor)"
)
#: Settings of 2.x scripts and of their common copies.
_OLD_SETTINGS = re.compile(r"\w+_config|runner|fp16|use_fp16|workflow|total_epochs|evaluation")
#: These have a finding of their own when they stay.
_REPORTED = ("lr_config", "momentum_config", "optimizer_config")
#: Keys that something else takes out before the class is built.
_TAKEN_EARLY = {"type", "priority", "bg_cls_weight"}


class UnreadKeys(ConfigCodemod):
    """Name the settings, classes and arguments that mmdet 3.3 would ignore or refuse.

    It changes nothing. It looks at what the other codemods leave, against the constructors
    of the real 3.3 classes.
    """

    id = "unread-keys"
    version = "3.0"
    safety = Safety.MANUAL
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/odd.py",
            before="""
                model = dict(type='RetinaNet', neck=dict(type='FPN', use_p6=True))
                ema_config = dict(momentum=0.1)
            """,
            findings=(Safety.MANUAL, Safety.REVIEW),
        ),
        Example(
            path="configs/fine.py",
            before="model = dict(type='RetinaNet', neck=dict(type='FPN', num_outs=5))\n",
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for key, value in config.items():
            is_old = _OLD_SETTINGS.fullmatch(key) and key not in _REPORTED and value
            is_read = is_old and key != "evaluation" and context.code_paths(key)
            if is_old and not config.is_variable(key) and not is_read:
                fix = (
                    "upgrade again once a config inherits this"
                    if key == "evaluation"
                    else "delete it"
                )
                config.report(Safety.REVIEW, key, f"nothing in mmdet 3 reads `{key}`", fix)
        parts = [("models", *found) for found in _model_parts("model", native_model(config))]
        parts += [("hooks", True, hook) for hook in as_list(config.get("custom_hooks"))]
        for split in SPLITS:
            parts += _data_parts(config.find(f"{split}_dataloader.dataset"))
        for registry, is_built, part in parts:
            if isinstance(part, dict) and isinstance(part.get("type"), str):
                _check(config, context, signatures(registry), part, is_built)


def _model_parts(key: str, value: Any) -> Iterator[tuple[bool, dict[str, Any]]]:
    for part in as_list(value):
        if not isinstance(part, dict):
            continue
        yield bool(_BUILT.fullmatch(key)), part
        if part.get("type", "FPN") in signatures("models"):  # others build their parts themselves
            for name, inner in part.items():
                if isinstance(inner, dict | list) and name != "init_cfg":
                    yield from _model_parts(str(name), inner)


def _data_parts(dataset: Any) -> Iterator[tuple[str, bool, Any]]:
    if isinstance(dataset, dict):
        yield "datasets", True, dataset
        yield from (("transforms", True, step) for step in as_list(dataset.get("pipeline")))
        for inner in wrapped(dataset):
            yield from _data_parts(inner)


def _check(
    config: Config,
    context: Context,
    known: dict[str, frozenset[str] | None],
    part: dict[str, Any],
    is_built: bool,
) -> None:
    kind = part["type"]
    if kind not in known:
        elsewhere = "." in kind or config.get("custom_imports") or not is_built
        if not elsewhere and not _is_mentioned_in_code(kind, context):
            message = f"neither mmdet 3.3 nor this project defines `{kind}`"
            config.report(
                Safety.MANUAL, part, message, "port that class, and import it with `custom_imports`"
            )
        return
    accepted = known[kind]
    if accepted is None or not is_built:
        return
    accepted |= _TAKEN_EARLY
    for name in [name for name in part if name not in accepted]:
        if not is_own_class(kind, context):
            message = f"mmdet 3.3's `{kind}` takes no argument `{name}`"
            config.report(Safety.MANUAL, name, message, "remove it, or subclass to keep its effect")


def _is_mentioned_in_code(kind: str, context: Context) -> bool:
    return context.project.shape is not Shape.CONFIGS and bool(context.code_paths(kind))
