import ast
import re
from collections.abc import Iterator
from typing import Any

from codemods.mmdet.config_vocabulary import is_loop
from codemods.mmdet.imports import is_added
from codemods.mmdet.moved_keys import REPLACED, SPLITS, replacement
from codemods.mmdet.release import registrations
from codemods.mmdet.signatures import is_own_class
from codemods.mmdet.target import Target, parsed, target_of
from codemods.shared.config_uses import keys_read
from migrate.api import Config, ConfigCodemod, Context, Example, Expression, Safety, Shape

#: Keys whose value is built from a registry; others, such as `nms`, only look like it.
_BUILT = re.compile(
    r"model|backbone|neck|\w*head|loss_\w+|\w*assigner|sampler|\w*(coder|extractor)"
)
#: How 2.x scripts and their copies name a setting. Other keys may be variables that nothing uses.
_SETTING = re.compile(r"\w+_config|use_fp16|dist_params")
#: Keys that something else takes out before the class is built.
_TAKEN_EARLY = {"type", "priority", "bg_cls_weight", "_delete_", "_scope_"}
_TAKEN_EARLY_IN_2 = {"samples_per_gpu", "separate_eval", "pipeline"}
#: Keys of a proposal section that mmdet 3's RPN no longer reads.
_OLD_PROPOSAL_KEYS = {"nms_thr": "nms", "max_num": "max_per_img", "nms_post": "max_per_img"}
_MANUAL = (Safety.MANUAL,)
_APART = """
    from mmdet2.models import HEADS


    @HEADS.register_module()
    class Thin:
        pass
    """


def _example(text: str, shape: Shape = Shape.CONFIGS, target: int = 3, **more: Any) -> Example:
    return Example(f"{text}\n", path="configs/a.py", shape=shape, target=target, **more)


class UnreadKeys(ConfigCodemod):
    """Name the settings, classes and arguments in configs that the target would ignore or refuse.

    A setting counts as read if the target's runner or scripts read it, or the project's code does.
    Classes and arguments are looked up in the target's real registries, and in the project.
    """

    id = "unread-keys"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        _example("model = dict(neck=dict(type='FPN', use_p6=True))", findings=_MANUAL),
        _example("model = dict(type='RetinaNet', neck=dict(type='FPN', num_outs=5))"),
        _example("model = dict(neck=dict(type='Fpn'))", Shape.FORK, 2, findings=_MANUAL),
        _example("ema_config = dict(momentum=0.1)", findings=(Safety.REVIEW,)),
        _example("model = dict()\ntotal_epochs = 12", findings=_MANUAL),
        _example("total_epochs = 12", target=2),
        _example("train_cfg = dict(max_epochs=2, pos_iou_thr=0.3)", findings=_MANUAL),
        _example("train_cfg = dict(max_epochs=2, val_interval=1)"),
        _example("model = dict(test_cfg=dict(rpn=dict(nms_thr=0.7)))", findings=_MANUAL),
        _example("model = dict(test_cfg=dict(rpn=dict(nms_thr=0.7, nms=dict())))"),
        _example(
            "model = dict(type='RetinaNet', bbox_head=dict(type='Thin'))",
            given={"thin.py": _APART},
            findings=_MANUAL,
        ),
        _example(
            "model = dict(type='RetinaNet', bbox_head=dict(type='Thin'))",
            given={"thin.py": _APART.replace("mmdet2", "mmdet")},
        ),
        _example("total_epochs = 12", given={"a.py": "def f(cfg):\n    return cfg.total_epochs\n"}),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        target, is_fork = target_of(context), context.project.shape is Shape.FORK
        for key, value in config.items():
            is_old = context.target == 3 and key in REPLACED
            is_setting = is_old or (_SETTING.fullmatch(key) and key not in target.keys.split())
            # A fork's own script has to hand this on; mmengine's runner does it for the others.
            is_setting = is_setting or (key == "find_unused_parameters" and is_fork)
            is_used = not is_setting or config.is_variable(key) or key in context.once(keys_read)
            if value and not is_used:
                instead = replacement(key, not is_fork)
                safety = Safety.MANUAL if is_old and "model" in config else Safety.REVIEW
                fix = f"set {instead}" if is_old else "delete it"
                config.report(safety, key, f"nothing reads `{key}` on {target.title}", fix)
        if context.target == 3:
            _check_loop(config, target)
        if context.target == 3 and not is_fork:
            _check_stock_builders(config, context, target)
        if not is_fork and "model" in config:
            for split in ("val", "test"):
                if config.get(loader := f"{split}_dataloader") and not config.get(
                    f"{split}_evaluator"
                ):
                    message = f"mmengine refuses `{loader}` without `{split}_evaluator`"
                    config.report(Safety.MANUAL, loader, message, "add the evaluator")
        parts = [("models", part) for part in _model_parts(context, "model", config.get("model"))]
        parts += [("hooks", hook) for hook in _listed(config.get("custom_hooks"))]
        for split in SPLITS:
            place = f"data.{split}" if context.target == 2 else f"{split}_dataloader.dataset"
            parts += _data_parts(config.find(place))
        for group, part in parts:
            if isinstance(kind := part.get("type"), str) and not isinstance(kind, Expression):
                _check(config, context, target, group, part)


def _check_loop(config: Config, target: Target) -> None:
    loop = config.get("train_cfg") or {}
    kind = loop.get("type", "EpochBasedTrainLoop") if is_loop(loop) else None
    for parameters in target.calls.get(f"mmengine.{kind}", [])[:1]:
        taken = {"type", "by_epoch", "max_iters", *(one.arg for one in parsed(parameters).args)}
        for name in (one for one in loop if one not in taken):
            message = f"`train_cfg` is now the training loop, which takes no `{name}`"
            config.report(Safety.MANUAL, name, message, "move it to `model.train_cfg`")


def _check_stock_builders(config: Config, context: Context, target: Target) -> None:
    """What mmengine's optimizer builder and a stock detector look for, and would not find."""
    kinds = [config.find("optim_wrapper.constructor")]
    if str(config.find("model.type", "RPN")) in target.registered["models"]:
        kinds += [part.get("type") for part in _model_parts(context, "model", config.get("model"))]
        for place in ("model.train_cfg.rpn_proposal", "model.test_cfg.rpn"):
            section = config.find(place)
            for old in section if isinstance(section, dict) else ():
                if (new := _OLD_PROPOSAL_KEYS.get(old)) and new not in section:
                    message = f"{target.title}'s proposals need `{new}`, and ignore `{old}`"
                    config.report(Safety.MANUAL, old, message, f"set `{new}`")
    for kind in kinds:
        if isinstance(kind, str) and kind in context.once(_registered_apart):
            message = f"`{kind}` is in a registry of 2.x, where {target.title} does not look"
            config.report(Safety.MANUAL, kind, message, "register it with mmdet.registry")


def _registered_apart(context: Context) -> set[str]:
    """The project's classes that only carried or support code can build."""
    apart: dict[str, list[bool]] = {}
    for info in (one for one in context.classes if not is_added(one.file.path)):
        for method, name in registrations(info.node):
            registry = info.file.qualified(method.value) or ""
            apart.setdefault(name, []).append(is_added(registry.replace(".", "/")))
    stock = target_of(context).registered["models"]
    return {name for name, places in apart.items() if all(places) and name not in stock}


def _listed(value: Any) -> list[dict[str, Any]]:
    items = value if isinstance(value, list | tuple) else [value]
    return [one for one in items if isinstance(one, dict)]


def _model_parts(context: Context, key: str, value: Any) -> Iterator[dict[str, Any]]:
    stock = target_of(context).registered["models"]
    for part in _listed(value):
        if _BUILT.fullmatch(key):
            yield part
        # A class of the project may make anything of its arguments, unless it extends a stock one.
        kind, classes = str(part.get("type", "FPN")), context.classes
        bases = (base for one in classes.named(kind) for base in classes.outside_bases(one))
        is_known = kind in stock or any(base.startswith("mmdet.models.") for base in bases)
        if context.project.shape is Shape.FORK or is_known:
            for name, inner in part.items():
                if isinstance(inner, dict | list) and name != "init_cfg":
                    yield from _model_parts(context, str(name), inner)


def _data_parts(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for dataset in _listed(value):
        yield "datasets", dataset
        yield from (("transforms", step) for step in _listed(dataset.get("pipeline")))
        yield from _data_parts(dataset.get("dataset") or dataset.get("datasets"))


def _own_types(context: Context) -> set[str]:
    """Every name under which the project may register or look up something."""
    found: set[str] = set()
    for file in context.python_files():
        definitions: list[ast.ClassDef | ast.FunctionDef] = [*file.nodes(ast.ClassDef)]
        for node in definitions + file.nodes(ast.FunctionDef):
            found.update([node.name], (name for _, name in registrations(node)))
        found.update(alias.asname or alias.name for alias in file.nodes(ast.alias))
        found.update(one.value for one in file.nodes(ast.Constant) if isinstance(one.value, str))
    return found


def _check(
    config: Config, context: Context, target: Target, group: str, part: dict[str, Any]
) -> None:
    kind, is_fork = part["type"], context.project.shape is Shape.FORK
    known = target.registered[group]
    if kind not in known:
        imports = config.whole.find("custom_imports.imports") or []
        names = [imports] if isinstance(imports, str) else imports
        is_foreign = "." in kind or not all(context.classes.module(str(one)) for one in names)
        is_toolbox = context.project.package != "mmrotate" and f"mmrotate.{kind}" in target.calls
        if not is_foreign and not is_toolbox and kind not in context.once(_own_types):
            message = f"neither {target.title} nor this project defines `{kind}`"
            fix = "port that class, and import it with `custom_imports`"
            config.report(Safety.MANUAL, part, message, fix)
    elif (accepted := known[kind]) is not None and not is_fork:
        early = _TAKEN_EARLY | _TAKEN_EARLY_IN_2 if context.target == 2 else _TAKEN_EARLY
        refused = part.keys() - early - {*accepted.split()}
        for name in [one for one in part if one in refused and not is_own_class(kind, context)]:
            message = f"{target.title}'s `{kind}` takes no argument `{name}`"
            config.report(Safety.MANUAL, name, message, "remove it, or subclass to keep its effect")
