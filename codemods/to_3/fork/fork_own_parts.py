from codemods.shared.support import is_support
from codemods.to_3.training_parts import (
    MMCV_OPTIMIZER_HOOKS,
    RUNNERS,
    as_mmcv_settings,
    is_apex_runner,
    is_plain_update,
    own_class,
)
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape, rename

HOOKS = """
from mmcv.runner import LrUpdaterHook, OptimizerHook

class HalvingLrUpdaterHook(LrUpdaterHook):
    pass

class SkipHook(OptimizerHook):
    def after_train_iter(self, runner):
        if runner.outputs['loss'].isfinite():
            super().after_train_iter(runner)
"""
STOCK_UPDATE_KEYS = ("type", "grad_clip", "cumulative_iters", "detect_anomalous_params")


class OwnParts(ConfigCodemod):
    """Keep the learning-rate policy, optimizer hook, logger or runner that a fork defines itself.

    They are named in `default_hooks` and `runner_type`. A runner or hook that only added apex, or
    gradient accumulation, gives way to `optim_wrapper`.
    """

    id = "fork-own-parts"
    version = "3.0"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            model = dict(type='RPN')
            lr_config = dict(policy='halving', warmup=None)
            optimizer_config = dict(type='SkipHook', grad_clip=None)
            """,
            """
            model = dict(type='RPN')
            default_hooks = dict(
                lr_updater=dict(type='HalvingLrUpdaterHook', warmup=None),
                optimizer=dict(type='SkipHook', grad_clip=None, priority='ABOVE_NORMAL'))
            """,
            path="configs/example.py",
            given={"mmdet/hooks.py": HOOKS},
        ),
        Example(
            "model = dict(type='RPN')\nlr_config = dict(policy='step', step=[8])\n",
            path="configs/example.py",
            given={"mmdet/hooks.py": HOOKS},
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if isinstance(config.get("lr_config"), dict):
            _schedule(config, context)
        if isinstance(config.get("optimizer_config"), dict):
            _updater(config, context)
        elif "optimizer_config" in config:
            config.move("optimizer_config", "default_hooks.optimizer")
        if isinstance(config.get("runner"), dict):
            _runner(config, context)
        if isinstance(config.find("log_config.hooks"), list):
            _loggers(config, context)


def _schedule(config: Config, context: Context) -> None:
    policy = str(config.find("lr_config.policy", ""))
    name = f"{policy.title() if policy.islower() else policy}LrUpdaterHook"
    if policy and own_class(context, name):
        rename(config["lr_config"], "policy", "type")
        config["lr_config"]["type"] = name
        if config.whole.has("runner.max_iters") or config.whole.has("train_cfg.max_iters"):
            config["lr_config"].setdefault("by_epoch", False)  # as IterBasedRunner did
        config.move("lr_config", "default_hooks.lr_updater")


def _updater(config: Config, context: Context) -> None:
    section = config["optimizer_config"]
    kind = section.get("type")
    own = kind and own_class(context, kind)
    if kind and not (is_plain_update(context, own) if own else kind in MMCV_OPTIMIZER_HOOKS):
        if section.get("use_fp16"):
            message = f"{kind} has logic of its own and scales the loss with apex, which is gone"
            fix = "make its update through runner.optim_wrapper, with type='AmpOptimWrapper'"
            config.report(Safety.MANUAL, "optimizer_config.use_fp16", message, fix)
        section["priority"] = "ABOVE_NORMAL"
        config.move("optimizer_config", "default_hooks.optimizer")
        return
    if not kind and context.once(_builds_own_hook):
        for key in [key for key in section if key not in STOCK_UPDATE_KEYS]:
            config.move(f"optimizer_config.{key}", f"update_hook.{key}")
    if own and kind != "Fp16OptimizerHook":
        del section["type"]
    as_mmcv_settings(config)


def _loggers(config: Config, context: Context) -> None:
    hooks = config["log_config"]["hooks"]
    for hook in [one for one in hooks if isinstance(one, dict)]:
        own = own_class(context, str(hook.get("type")))
        if own and own.node.decorator_list and context.classes.inherits(own, "LoggerHook"):
            hooks.remove(hook)
            hook.setdefault("interval", config.whole.find("log_config.interval", 10))
            config.put(f"default_hooks.{own.name}", hook, like=config.key("log_config"))


def _builds_own_hook(context: Context) -> bool:
    registrars = ("register_optimizer_hook", "register_training_hooks")
    files = context.python_files(*registrars)
    own = (file for file in files if not is_support(context, file.path))
    return any(file.calls_named(*registrars) for file in own)


def _runner(config: Config, context: Context) -> None:
    kind = config.find("runner.type")
    info = own_class(context, kind) if kind and kind not in RUNNERS else None
    if info is None:
        return
    if is_apex_runner(info):
        message = (
            f"{kind} is no longer used: it saved apex's state, as AmpOptimWrapper saves its own"
        )
        fix = "if it also changed how checkpoints are written, name it in `runner_type`"
        context.report(Safety.REVIEW, info.file.path, info.node, message, fix)
    else:
        config.put("runner_type", kind, like=config.key("runner"))
        for key in [
            key for key in config["runner"] if key not in ("type", "max_epochs", "max_iters")
        ]:
            config.move(f"runner.{key}", f"runner_args.{key}")
    by_step = context.classes.inherits(info, "IterBasedRunner")
    config["runner"]["type"] = "IterBasedRunner" if by_step else "EpochBasedRunner"
