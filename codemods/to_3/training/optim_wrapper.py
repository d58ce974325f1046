from typing import Any

from codemods.to_3.config_helpers import drop
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Section, Shape, typed_dicts

_HOOKS = (
    "OptimizerHook",
    "Fp16OptimizerHook",
    "GradientCumulativeOptimizerHook",
    "GradientCumulativeFp16OptimizerHook",
    "DistOptimizerHook",
)
_DEPTHWISE_WITH_BIAS = ("ConvNeXt", "PyramidVisionTransformerV2")
_IMPLIED = dict(
    constructor="DefaultOptimWrapperConstructor",
    paramwise_cfg=None,
    clip_grad=None,
    accumulative_counts=1,
)


class OptimWrapper(ConfigCodemod):
    """Gather `optimizer`, `optimizer_config` and `fp16` in `optim_wrapper`.

    mmengine ignores the old keys, so clipping, accumulation and mixed precision would vanish.
    Its `bias_decay_mult` also reaches the biases of norm layers unless `norm_decay_mult` is
    given, so the old effective value is written out.
    """

    id = "optim-wrapper"
    version = "3.0"
    examples = (
        Example(
            path="configs/schedule.py",
            before="""
                optimizer = dict(type='SGD', lr=0.02, paramwise_cfg=dict(bias_decay_mult=0.))
                optimizer_config = dict(grad_clip=dict(max_norm=35))
            """,
            after="""
                optim_wrapper = dict(
                    type='OptimWrapper',
                    optimizer=dict(type='SGD', lr=0.02),
                    paramwise_cfg=dict(bias_decay_mult=0., norm_decay_mult=1.0),
                    clip_grad=dict(max_norm=35))
            """,
            shape=Shape.CONFIGS,
        ),
        Example(
            path="configs/half.py",
            before="""
                _base_ = './base.py'
                fp16 = dict(loss_scale=512.)
            """,
            after="""
                _base_ = './base.py'
                optim_wrapper = dict(type='AmpOptimWrapper', loss_scale=512.)
            """,
            given={"configs/base.py": "optim_wrapper = dict(optimizer=dict(type='SGD', lr=1))\n"},
            findings=(Safety.REVIEW,),
        ),
        Example(
            path="configs/new.py",
            before="""
                optimizer = dict(type='SGD', lr=0.02)
                optim_wrapper = dict(type='OptimWrapper', optimizer=optimizer)
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        optimizer = config.get("optimizer")
        in_use = optimizer is not None and optimizer == config.find("optim_wrapper.optimizer")
        if isinstance(optimizer, dict) and not (in_use and _is_variable(config)):
            if "optim_wrapper" not in config:
                config.put(
                    "optim_wrapper", Section(type="OptimWrapper"), like=config.key("optimizer")
                )
            elif getattr(optimizer, "replaces_in", None):
                drop(config["optim_wrapper"], "paramwise_cfg", "constructor")
            config.move("optimizer", "optim_wrapper.optimizer")
            config.move("optim_wrapper.optimizer.constructor", "optim_wrapper.constructor")
            moved = config.move(
                "optim_wrapper.optimizer.paramwise_cfg", "optim_wrapper.paramwise_cfg"
            )
            if context.project.shape is not Shape.FORK:
                _keep_old_rules(config, moved)
        _convert_hook(config)
        half = config.take("fp16")
        if isinstance(half, dict):
            _use_amp(config, half, half.get("loss_scale", 512.0))
        if isinstance(wrapper := config.get("optim_wrapper"), Section):
            wrapper.implying(**_IMPLIED)


def _is_variable(config: Config) -> bool:
    """3.x configs may name their optimizer before they wrap it."""
    return not {"optimizer_config", "lr_config", "runner"} & config.keys()


def _keep_old_rules(config: Config, has_old_rules: bool) -> None:
    if config.find("optim_wrapper.constructor") == "DefaultOptimizerConstructor":
        config.take("optim_wrapper.constructor")
    rules = config.find("optim_wrapper.paramwise_cfg")
    if not has_old_rules or not isinstance(rules, dict) or config.has("optim_wrapper.constructor"):
        return
    if "bias_decay_mult" not in rules:
        return
    if rules["bias_decay_mult"] != 1:
        rules.setdefault("norm_decay_mult", 1.0)
    depthwise = "dwconv_decay_mult" in rules or any(
        part["type"].endswith(_DEPTHWISE_WITH_BIAS) for part in typed_dicts(config.get("model"))
    )
    if depthwise and rules["bias_decay_mult"] != rules.get("dwconv_decay_mult", 1):
        config.report(
            Safety.REVIEW,
            rules["bias_decay_mult"],
            "biases of depthwise convolutions now decay by `bias_decay_mult`, "
            "no longer by `dwconv_decay_mult`",
            "name those biases in `custom_keys` to keep their old decay",
        )


def _convert_hook(config: Config) -> None:
    hook = config.get("optimizer_config")
    if not isinstance(hook, dict):
        config.take("optimizer_config")
        return
    kind = hook.get("type", "OptimizerHook")
    if kind not in _HOOKS:
        config.report(
            Safety.MANUAL,
            hook,
            f"mmengine has no optimizer hooks, so `{kind}` is never called",
            "move its logic into an `OptimWrapper` subclass, and name that in `optim_wrapper`",
        )
        return
    if hook.get("grad_clip") or config.has("optim_wrapper.clip_grad"):
        config.move("optimizer_config.grad_clip", "optim_wrapper.clip_grad")
    for name in ("cumulative_iters", "update_interval"):
        if hook.get(name, 1) != 1:
            config.move(f"optimizer_config.{name}", "optim_wrapper.accumulative_counts")
    if hook.get("detect_anomalous_params"):
        config.put("model_wrapper_cfg.type", "MMDistributedDataParallel")
        config.move(
            "optimizer_config.detect_anomalous_params", "model_wrapper_cfg.detect_anomalous_params"
        )
        config.put("model_wrapper_cfg.broadcast_buffers", False)
        config.put(
            "model_wrapper_cfg.find_unused_parameters", bool(config.get("find_unused_parameters"))
        )
    if "Fp16" in kind or hook.get("use_fp16"):
        _use_amp(config, hook, hook.get("loss_scale", 512.0 if "Fp16" in kind else "dynamic"))
    config.take("optimizer_config")


def _use_amp(config: Config, old: dict[str, Any], loss_scale: Any) -> None:
    config.put("optim_wrapper.type", "AmpOptimWrapper")
    config.put(
        "optim_wrapper.loss_scale", float(loss_scale) if isinstance(loss_scale, int) else loss_scale
    )
    config.report(
        Safety.REVIEW,
        old,
        "mixed precision is now torch's autocast over the whole training step, which rounds "
        "in other places than `auto_fp16` did",
        "compare a short run with an old log; stock 3.3 validates and tests in full precision "
        "unless `val_cfg` and `test_cfg` have `fp16=True`",
    )
