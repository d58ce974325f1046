from typing import Any

from codemods.to_3.config_helpers import as_list, by_iteration
from codemods.to_3.training.policies import Schedule, old_options, translate
from migrate.api import Config, ConfigCodemod, Context, Example, Safety

_LENGTHS = ("runner.max_epochs", "total_epochs", "train_cfg.max_epochs")


class ParamScheduler(ConfigCodemod):
    """Turn `lr_config` and `momentum_config` into `param_scheduler`.

    mmengine ignores the old keys and trains at a constant rate. Its ramps reach their last
    value at `end - 1`, so a warm-up of 500 iterations ends at 501. A `min_lr_ratio` stays a
    ratio, because one absolute floor would erode each group's `lr_mult`.
    """

    id = "param-scheduler"
    version = "3.0"
    examples = (
        Example(
            path="configs/schedule.py",
            before="""
                # learning policy
                lr_config = dict(
                    policy='step',
                    warmup='linear',
                    warmup_iters=500,
                    warmup_ratio=0.001,
                    step=[8, 11])
            """,
            after="""
                # learning policy
                param_scheduler = [
                    dict(type='LinearLR', start_factor=0.001, by_epoch=False, end=501),
                    dict(type='MultiStepLR', by_epoch=True, milestones=[8, 11])
                ]
            """,
        ),
        Example(
            path="configs/inverse.py",
            before="lr_config = dict(policy='inv', gamma=0.1)\n",
            findings=(Safety.MANUAL,),
        ),
        Example(
            path="configs/short.py",
            before="""
                runner = dict(type='IterBasedRunner', max_iters=80)
                lr_config = dict(
                    policy='CosineAnnealing', min_lr_ratio=0.1, warmup='constant', warmup_iters=30)
            """,
            after="""
                runner = dict(type='IterBasedRunner', max_iters=80)
                param_scheduler = [
                    dict(type='ConstantLR', factor=0.1, by_epoch=False, end=31),
                    dict(
                        type='CosineAnnealingLR', by_epoch=False, T_max=80, eta_min_ratio=0.1)
                ]
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(path="configs/new.py", before="param_scheduler = [dict(type='LinearLR', end=9)]\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        inherited = as_list(config.get("param_scheduler"))
        lengthened = "runner" in config and any("T_max" in one for one in inherited)
        if inherited and ("lr_config" in config or lengthened):
            _start_from(config, inherited)
        for key, target in (("lr_config", "LR"), ("momentum_config", "Momentum")):
            if isinstance(config.get(key), dict):
                _convert(config, key, target)
            elif key in config and config[key] is None:
                del config[key]


def _start_from(config: Config, inherited: list[Any]) -> None:
    """An old child overrides parts of a schedule that its base now spells in the new way."""
    own = config.get("lr_config", {})
    before = {} if getattr(own, "replaces_in", None) else old_options(inherited)
    if before is not None and isinstance(own, dict):
        config.put("lr_config", {**before, **own}, like=config.key("lr_config"))
    if before is not None or "policy" in (own or {}):
        config["param_scheduler"] = []


def _convert(config: Config, key: str, target: str) -> None:
    options = config[key]
    schedule = _schedule(config, options, target)
    schedulers = translate(schedule)
    if schedulers is None:
        config.report(
            Safety.MANUAL,
            options.get("policy", options),
            f"mmengine ignores `{key}`, and no stock scheduler could be derived for "
            f"its policy `{options.get('policy')}`",
            "write it as `param_scheduler`, with a `_ParamScheduler` subclass if need be",
        )
        return
    if not schedule.epoch_loop and options.get("by_epoch"):
        schedule.caveats.append(
            "it counted epochs in a run that has none, and now counts iterations"
        )
    for caveat in schedule.caveats:
        message = f"the `{options['policy']}` policy is not kept exactly: {caveat}"
        config.report(Safety.REVIEW, options, message, "check `param_scheduler`")
    schedulers = [*as_list(config.get("param_scheduler")), *schedulers]
    config.put("param_scheduler", schedulers, like=config.key(key))
    del config[key]


def _schedule(config: Config, options: dict[str, Any], target: str) -> Schedule:
    has_loop = any(map(config.has, ("runner", *_LENGTHS, "train_cfg.max_iters")))
    loop = config if has_loop else config.whole
    keys = ("runner.max_iters", "train_cfg.max_iters") if by_iteration(loop) else _LENGTHS
    optimizer = config.find("optim_wrapper.optimizer") or config.get("optimizer") or {}
    momentum = optimizer.get("momentum", as_list(optimizer.get("betas", 0.9))[0])
    return Schedule(
        options,
        target,
        epoch_loop=not by_iteration(loop),
        length=next(filter(None, map(loop.find, keys)), None),
        initial=optimizer.get("lr") if target == "LR" else momentum,
    )
