from codemods.shared.support import support_type
from codemods.to_3.config_helpers import by_iteration, is_unused_dataset_base
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Section, Shape, origin_of

_LOOPS = {
    "EpochBasedRunner": "EpochBasedTrainLoop",
    "IterBasedRunner": "IterBasedTrainLoop",
    # Copies of the runner that only add apex's state to checkpoints.
    "EpochBasedRunnerAmp": "EpochBasedTrainLoop",
    "IterBasedRunnerAmp": "IterBasedTrainLoop",
}
_VALIDATION = {"interval": "val_interval", "start": "val_begin", "dynamic_intervals": None}


class TrainLoop(ConfigCodemod):
    """Turn `runner`, the timing in `evaluation`, and `workflow` into `train_cfg`.

    mmengine has no validation phase that computes losses, so a hook takes the place of one.
    """

    id = "train-loop"
    version = "3.0"
    examples = (
        Example(
            path="configs/schedule.py",
            before="""
                runner = dict(type='EpochBasedRunner', max_epochs=12)
                evaluation = dict(interval=2, metric='bbox')
                workflow = [('train', 1), ('val', 1)]
            """,
            after="""
                train_cfg = dict(type='EpochBasedTrainLoop', max_epochs=12, val_interval=2)
                evaluation = dict(metric='bbox')
                default_hooks = dict(
                    val_loss=dict(type='mmdet_compat.val_losses.ValLossHook', interval=1))
            """,
            shape=Shape.CONFIGS,
        ),
        Example(path="configs/new.py", before="train_cfg = dict(by_epoch=True, max_epochs=3)\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        _convert_workflow(config, context)
        had_runner = _convert_runner(config)
        evaluation = config.get("evaluation")
        if isinstance(evaluation, dict):
            _convert_timing(config, evaluation)
        if had_runner and by_iteration(config) and context.project.shape is not Shape.FORK:
            config["train_cfg"].setdefault("val_interval", 1)  # mmengine's default is 1000
            if config.find("train_dataloader.sampler.type") == "DefaultSampler":
                config.put("train_dataloader.sampler.type", "InfiniteSampler")
        if isinstance(loop := config.get("train_cfg"), Section):
            interval = 1000 if by_iteration(config) else 1
            loop.implying(val_begin=1, val_interval=interval, dynamic_intervals=None)


def _convert_workflow(config: Config, context: Context) -> None:
    phases = [tuple(phase) for phase in config.get("workflow") or ()]
    like = config.key("workflow")
    config.take("workflow")
    match phases:
        case [("train", interval), ("val", count)] if context.project.shape is not Shape.FORK:
            hook = dict(type=support_type(context, "val_losses.ValLossHook"), interval=interval)
            hook |= dict(batches=count) if by_iteration(config.whole) else {}
            config.put("default_hooks.val_loss", hook, like=like)
        case _ if any(mode != "train" for mode, _ in phases):
            message = "a `val` phase of `workflow` logged losses; mmengine has no such phase"
            fix = "nothing, unless you need those losses: metrics are still computed"
            config.report(Safety.REVIEW, like, message, fix)


def _convert_runner(config: Config) -> bool:
    if "total_epochs" in config and not config.has("runner.max_iters"):
        if "runner" not in config and not config.has("train_cfg.type"):
            config.put("runner.type", "EpochBasedRunner", like=config.key("total_epochs"))
        if not config.find("runner.max_epochs"):
            config.move("total_epochs", "runner.max_epochs")
    runner = config.get("runner")
    if not isinstance(runner, dict):
        return False
    config.take("total_epochs")
    if "type" in runner:
        kind = runner["type"]
        if kind not in _LOOPS:
            config.report(
                Safety.MANUAL,
                kind,
                f"`{kind}` is no stock runner; mmengine's own loop now takes its place",
                "move what it added into a hook or a loop class, and name that in the config",
            )
        counts_iterations = runner.get("max_iters") and not runner.get("max_epochs")
        stock = "IterBasedRunner" if counts_iterations else "EpochBasedRunner"
        runner["type"] = _LOOPS.get(kind, _LOOPS[stock])
    for name in [name for name, value in runner.items() if value is None or name == "meta"]:
        del runner[name]
    earlier = config.get("train_cfg") or {}
    timing = {name: value for name, value in earlier.items() if "val" in name}
    config.move("runner", "train_cfg")
    config["train_cfg"].update(timing)
    if "by_epoch" in config["train_cfg"]:
        config["train_cfg"].pop("type", None)  # mmengine takes one or the other
    config["train_cfg"].pop("max_epochs" if by_iteration(config) else "max_iters", None)
    return True


def _convert_timing(config: Config, evaluation: dict[str, object]) -> None:
    start, interval = evaluation.get("start"), evaluation.get("interval", 1)
    if isinstance(start, int) and isinstance(interval, int) and interval and start % interval:
        config.report(
            Safety.REVIEW,
            start,
            f"validation ran at {start}, {start + interval} and so on; "
            f"it now runs at the multiples of {interval} from there",
        )
    evaluation.pop("by_epoch", None)
    if interval != 1 and is_unused_dataset_base(config):
        return  # it is converted once a config inherits this beside a schedule
    # Beside the loop it is a knob to keep; from another file it would only restate the default.
    sources = [
        getattr(origin_of(one), "source", None) for one in (interval, config.get("train_cfg"))
    ]
    if interval == 1 and sources[0] is not sources[1] and not config.has("train_cfg.val_interval"):
        evaluation.pop("interval", None)
    for old, new in _VALIDATION.items():
        if evaluation.get(old) is not None:
            config.move(f"evaluation.{old}", f"train_cfg.{new or old}")
        evaluation.pop(old, None)
