from typing import Any

from codemods.mmdet.signatures import is_own_class
from codemods.shared.support import support_type
from codemods.to_3.config_helpers import ON_STOCK_MMDET, drop, is_old
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, rename, typed_dicts

_OLD_AVERAGES = ("ExpMomentumEMAHook", "LinearMomentumEMAHook")


class CustomHooks(ConfigCodemod):
    """Respell the stock hooks in `custom_hooks`: weight averaging, norm syncing and profiling."""

    id = "custom-hooks"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            path="configs/average.py",
            before="""
                custom_hooks = [
                    dict(type='SyncNormHook', num_last_epochs=15, interval=10),
                    dict(type='ExpMomentumEMAHook', resume_from=None, momentum=0.0001)
                ]
            """,
            after="""
                custom_hooks = [
                    dict(type='SyncNormHook'),
                    dict(
                        type='EMAHook',
                        momentum=0.0001,
                        ema_type='ExpMomentumEMA',
                        update_buffers=True)
                ]
            """,
        ),
        Example(path="configs/own.py", before="custom_hooks = [dict(type='MyHook', interval=2)]\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for hook in typed_dicts(config.get("custom_hooks")):
            kind = hook["type"]
            is_mmcvs = is_old(config.whole) or {"warm_up", "resume_from"} & hook.keys()
            if kind in _OLD_AVERAGES or (kind == "EMAHook" and is_mmcvs):
                if not is_own_class(kind, context):
                    _convert_average(config, context, hook)
            elif kind == "SyncNormHook":
                drop(hook, "num_last_epochs", "interval")  # it now runs before each validation
            elif kind == "SyncBuffersHook":
                drop(hook, "distributed")
            elif kind == "ProfilerHook":
                rename(hook, "profile_iters", "profile_times")
                if (activities := hook.pop("activities", None)) is not None:
                    hook["activity_with_cpu"] = "cpu" in activities
                    hook["activity_with_cuda"] = "cuda" in activities


def _convert_average(config: Config, context: Context, hook: dict[str, Any]) -> None:
    kind, hook["type"] = hook["type"], "EMAHook"
    if checkpoint := hook.pop("resume_from", None):
        config["resume_from"] = config.get("resume_from") or checkpoint
    if kind == "ExpMomentumEMAHook":
        hook["ema_type"] = "ExpMomentumEMA"
        rename(hook, "total_iter", "gamma")
    else:
        if hook.get("interval", 1) != 1:
            hook["momentum"] = hook.get("momentum", 0.0002) ** hook["interval"]
        # The old ramp only ever lowered a momentum above 1 / warm_up.
        if hook.get("momentum", 0.0002) * hook.get("warm_up", 100) <= 1:
            drop(hook, "warm_up")
        else:
            hook["type"] = support_type(context, "averaging.WarmUpEMAHook")
            if kind != "EMAHook" and hook.get("interval", 1) != 1:
                message = (
                    "the average is now updated at the first step of each interval, not the last"
                )
                config.report(Safety.REVIEW, hook, message)
    if kind != "EMAHook" and not hook.pop("skip_buffers", False):
        hook["update_buffers"] = True
