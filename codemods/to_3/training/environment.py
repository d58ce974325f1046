from codemods.to_3.config_helpers import drop, wait_for_evaluation
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    Example,
    Expression,
    Safety,
    Section,
    Shape,
    derived,
)

_RUNTIME_KEYS = ("dist_params", "log_config", "checkpoint_config")


class Environment(ConfigCodemod):
    """Gather process settings in `env_cfg`, respell resuming, and set `default_scope`.

    Without `default_scope`, mmengine finds none of mmdet's classes. `resume_from` becomes
    `load_from` with `resume=True`. The process group gets six hours to wait for an evaluation.
    """

    id = "environment"
    version = "3.0"
    examples = (
        Example(
            path="configs/runtime.py",
            before="""
                dist_params = dict(backend='nccl')
                load_from = None
                resume_from = None
                # keep the loader from overloading the machine
                opencv_num_threads = 0
            """,
            after="""
                default_scope = 'mmdet'
                env_cfg = dict(
                    dist_cfg=dict(
                        backend='nccl',
                        # seconds that the other processes wait while the first evaluates
                        timeout=21600),
                    mp_cfg=dict(
                        # keep the loader from overloading the machine
                        opencv_num_threads=0))
                load_from = None
                resume = False
            """,
            shape=Shape.CONFIGS,
        ),
        Example(path="configs/new.py", before="load_from = 'a.pth'\nresume = True\n"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        is_fork = context.project.shape is Shape.FORK
        marker = next((key for key in _RUNTIME_KEYS if key in config), None)
        is_old = marker or ("model" in config and "data" in config)
        if is_old and not is_fork and "default_scope" not in config:
            config.put("default_scope", "mmdet", like=config.key(marker or "model"))
        has_group = isinstance(config.get("dist_params"), dict)
        has_timeout = config.has("dist_params.timeout") or config.has("env_cfg.dist_cfg.timeout")
        if has_group and not is_fork and not has_timeout:
            wait_for_evaluation(config)
        config.move("dist_params", "env_cfg.dist_cfg")
        config.move("cudnn_benchmark", "env_cfg.cudnn_benchmark")
        if isinstance(settings := config.get("env_cfg"), Section):
            settings.implying(cudnn_benchmark=False)
        _convert_resuming(config, is_fork)
        if is_fork:
            return
        for name in ("mp_start_method", "opencv_num_threads"):
            config.move(name, f"env_cfg.mp_cfg.{name}")
        if marker and config.get("seed") is not None:
            config.move("seed", "randomness.seed")
        if marker:
            drop(config, "seed", "gpu_ids", "gpus", "device", "device_ids")  # the launcher's choice


def _convert_resuming(config: Config, is_fork: bool) -> None:
    if "resume_from" in config:
        like, checkpoint = config.key("resume_from"), config.take("resume_from")
        config.put("resume", derived(bool(checkpoint), checkpoint, "bool({})"), like=like)
        if isinstance(checkpoint, Expression):  # it may be empty
            checkpoint = Expression.of("{} or {}", checkpoint, config.get("load_from"))
        if checkpoint:
            config.put("load_from", checkpoint, like=like)
    if is_fork or "auto_resume" not in config:
        return
    like = config.key("auto_resume")
    if not config.take("auto_resume") or config.get("resume"):
        return
    if config.get("load_from"):
        config.report(
            Safety.REVIEW,
            like,
            "`auto_resume` was removed: beside `load_from`, mmengine would resume from that file",
            "pass `--resume` to continue a run from its latest checkpoint",
        )
    else:
        config.put("resume", True, like=like)
