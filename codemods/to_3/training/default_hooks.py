import ast
from functools import partial
from typing import Any

from codemods.shared.custom_imports import add_optional_import
from codemods.to_3.config_helpers import as_list, by_iteration, drop, imply, picked
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    Expression,
    Safety,
    Section,
    Shape,
    typed_dicts,
)

#: The backend for each logger hook, and the arguments that carry over as `new="old"`.
_BACKENDS: dict[str, tuple[str, dict[str, str]]] = {
    "TensorboardLoggerHook": ("TensorboardVisBackend", {"save_dir": "log_dir"}),
    "WandbLoggerHook": (
        "WandbVisBackend",
        # mmengine logs no step, so with `commit=False` only the last row would arrive.
        {name: name for name in ("init_kwargs", "define_metric_cfg")},
    ),
    "MMDetWandbHook": ("WandbVisBackend", {"init_kwargs": "init_kwargs"}),
    "MlflowLoggerHook": ("MLflowVisBackend", {n: n for n in ("exp_name", "tags", "params")}),
    "ClearMLLoggerHook": ("ClearMLVisBackend", {"init_kwargs": "init_kwargs"}),
    "NeptuneLoggerHook": ("NeptuneVisBackend", {"init_kwargs": "init_kwargs"}),
    "DvcliveLoggerHook": ("DVCLiveVisBackend", {}),
}
_TEXT_OPTIONS = ("interval", "ignore_last", "interval_exp_name", "out_dir", "keep_local")


class DefaultHooks(ConfigCodemod):
    """Turn `checkpoint_config` and `log_config` into `default_hooks` and `visualizer`.

    TensorBoard, W&B and the other loggers become backends of the visualizer. Logged losses stay
    averages over the logging interval. A logger that is commented out becomes a comment that
    works when it is switched on.
    """

    id = "default-hooks"
    version = "3.0"
    examples = (
        Example(
            path="configs/runtime.py",
            before="""
                checkpoint_config = dict(interval=1, max_keep_ckpts=3)
                log_config = dict(
                    interval=50,
                    hooks=[dict(type='TextLoggerHook'), dict(type='TensorboardLoggerHook')])
            """,
            after="""
                default_hooks = dict(
                    checkpoint=dict(type='CheckpointHook', interval=1, max_keep_ckpts=3),
                    logger=dict(type='LoggerHook', interval=50),
                    visualization=dict(type='DetVisualizationHook'))
                log_processor = dict(window_size=50)
                visualizer = dict(
                    type='DetLocalVisualizer',
                    name='visualizer',
                    vis_backends=[
                        dict(type='LocalVisBackend'),
                        dict(type='TensorboardVisBackend')
                    ])
            """,
            shape=Shape.CONFIGS,
        ),
        Example(
            path="configs/runtime.py",
            before="""
                log_config = dict(
                    hooks=[
                        dict(type='TextLoggerHook'),
                        # dict(type='TensorboardLoggerHook')
                    ])
            """,
            after="""
                # visualizer = dict(type='Visualizer', vis_backends=[
                #     dict(type='LocalVisBackend'), dict(type='TensorboardVisBackend')])
                default_hooks = dict(logger=dict(type='LoggerHook'))
            """,
            shape=Shape.FORK,
        ),
        Example(path="configs/new.py", before="default_hooks = dict(checkpoint=None)\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        is_old = "runner" in config or "log_config" in config
        if "checkpoint_config" in config:
            _convert_checkpoints(config)
        if "log_config" in config:
            _convert_logging(config, context.project.shape is Shape.FORK)
            if any(
                one["type"] == "WandbVisBackend" for one in typed_dicts(config.get("visualizer"))
            ):
                add_optional_import(config, context, "wandb_backend")
        if is_old and by_iteration(config) and config.find("default_hooks.logger"):
            _log_by_iteration(config, like=config.key("log_config"))
        imply(
            config.find("default_hooks.checkpoint"),
            by_epoch=True,
            max_keep_ckpts=-1,
            save_best=None,
            rule=None,
        )
        imply(config.find("default_hooks.logger"), log_metric_by_epoch=True)
        imply(config.find("log_processor"), by_epoch=True)


def _convert_checkpoints(config: Config) -> None:
    options = config["checkpoint_config"]
    if isinstance(options, dict):
        drop(options, "type", "meta", "create_symlink")
        if options.pop("sync_buffer", False):
            config["custom_hooks"] = [
                *as_list(config.get("custom_hooks")),
                {"type": "SyncBuffersHook"},
            ]
        entries = {"type": "CheckpointHook", **options}
        options.clear()
        options.update(entries)
        if by_iteration(config):
            options.setdefault("by_epoch", False)
    config.move("checkpoint_config", "default_hooks.checkpoint")


def _convert_logging(config: Config, is_fork: bool) -> None:
    like, options = config.key("log_config"), config.take("log_config") or {}
    hooks = [hook for hook in as_list(options.get("hooks")) if isinstance(hook, dict)]
    text = next((hook for hook in hooks if hook.get("type") == "TextLoggerHook"), {})
    settings = {**picked(options, "interval"), **picked(text, *_TEXT_OPTIONS)}
    config.put(
        "default_hooks.logger.type", "LoggerHook", like=None if "default_hooks" in config else like
    )
    config["default_hooks"]["logger"].update(settings)
    if "interval" in settings:
        config.put("log_processor.window_size", settings["interval"], like=like)
    if text.get("by_epoch") is False:
        _log_by_iteration(config, like)
    if "hooks" not in options and "visualizer" in config:
        return
    backends = [dict(type="LocalVisBackend"), *filter(None, (_backend(config, h) for h in hooks))]
    if isinstance(listed := options.get("hooks"), list):
        listed[:] = backends  # the author's list holds their comments
        backends = listed
    if not is_fork:
        config["default_hooks"].setdefault("visualization", {"type": "DetVisualizationHook"})
    if not is_fork or len(backends) > 1 or "visualizer" in config:
        kind = "Visualizer" if is_fork else "DetLocalVisualizer"
        visualizer = Section(type=kind, name="visualizer", vis_backends=backends)
        config.put("visualizer", visualizer, like=like)
    config.rewordings["log_config"] = partial(_reworded, is_fork and len(backends) == 1)


def _reworded(needs_type: bool, comment: str, stands_alone: bool) -> str:
    """A logger hook that is commented out, as the backend to switch on in its place."""
    try:
        hook = ast.parse(comment.strip("#, "), mode="eval").body
    except (SyntaxError, ValueError):
        return comment
    match hook:
        case ast.Call(ast.Name("dict"), [], [ast.keyword("type", ast.Constant(str(kind)))]):
            if kind in _BACKENDS and kind != "MlflowLoggerHook":
                new = comment.replace(kind, _BACKENDS[kind][0])
                return _as_setting(new.strip("#, "), needs_type) if stands_alone else new
    return comment


def _as_setting(backend: str, needs_type: bool) -> str:
    """The local backend writes the log of scalars, and has to stay."""
    kind = "type='Visualizer', " * needs_type
    backends = f"dict(type='LocalVisBackend'), {backend}"
    text = f"# visualizer = dict({kind}vis_backends=[\n#     {backends}])"
    return text.replace("'", '"') if '"' in backend else text


def _log_by_iteration(config: Config, like: object) -> None:
    config.put("log_processor.by_epoch", False, like=like)
    config.put("default_hooks.logger.log_metric_by_epoch", False)


def _backend(config: Config, hook: dict[str, Any]) -> dict[str, Any] | None:
    kind = hook.get("type")
    if kind in _BACKENDS:
        name, arguments = _BACKENDS[kind]
        if kind == "MMDetWandbHook":
            config.report(
                Safety.REVIEW,
                hook,
                "W&B still gets the scalars, but no checkpoints and no table of predictions",
                "set `draw=True` in `default_hooks.visualization` to send it images",
            )
        kept = picked(hook, **arguments)
        drop(hook, *(hook.keys() - {"type"}))
        if kind == "MlflowLoggerHook":  # without it, mmengine logs to the work folder
            kept["tracking_uri"] = Expression.of("os.environ.get('MLFLOW_TRACKING_URI', 'mlruns')")
        hook.update(type=name, **kept)
        return hook
    if kind != "TextLoggerHook":
        config.report(
            Safety.MANUAL,
            hook,
            f"the logger hook `{kind}` has no counterpart and was removed",
            "write it as a `BaseVisBackend` subclass, and add that to `visualizer.vis_backends`",
        )
    return None
