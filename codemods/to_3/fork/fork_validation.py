import ast

from codemods.to_3.config_helpers import wait_for_evaluation
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape


class Validation(ConfigCodemod):
    """Move a fork's `evaluation` to `val_evaluator` and `train_cfg.val_interval`.

    The fork's own hook and datasets still compute the metrics, on the first process. The others
    wait for it, so the process group gets a timeout of six hours in place of thirty minutes.
    A `workflow` that also measures validation losses becomes `val_loss_interval`.
    """

    id = "fork-validation"
    version = "3.0"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            model = dict(type='RPN')
            evaluation = dict(interval=2, metric='bbox')
            workflow = [('train', 3), ('val', 1)]
            dist_params = dict(backend='nccl')
            """,
            """
            model = dict(type='RPN')
            train_cfg = dict(val_interval=2)
            val_evaluator = dict(metric='bbox')
            val_loss_interval = 3
            dist_params = dict(
                backend='nccl',
                # seconds that the other processes wait while the first evaluates
                timeout=21600)
            """,
            path="configs/example.py",
        ),
        Example(
            "model = dict(type='RPN')\nworkflow = [('val', 1), ('train', 1)]\n",
            path="configs/example.py",
            findings=(Safety.MANUAL,),
        ),
        Example(
            "model = dict(type='RPN')\nval_evaluator = dict(metric='bbox')\n", path="configs/a.py"
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        config.move("evaluation.interval", "train_cfg.val_interval")
        if config.get("evaluation"):
            config.move("evaluation", "val_evaluator")
        config.pop("evaluation", None)
        if "workflow" in config:
            _workflow(config)
        if isinstance(config.get("dist_params"), dict) and not config.has("dist_params.timeout"):
            _timeout(config, context)


def _timeout(config: Config, context: Context) -> None:
    if context.once(_refuses_options):
        message = "the project's init_dist takes no timeout, so a long evaluation ends the run"
        config.report(Safety.REVIEW, "dist_params", message, "set one in init_process_group")
    else:
        wait_for_evaluation(config)


def _refuses_options(context: Context) -> bool:
    files = context.python_files("init_dist")
    functions = (function for file in files for function in file.nodes(ast.FunctionDef))
    return any(one.name == "init_dist" and one.args.kwarg is None for one in functions)


def _workflow(config: Config) -> None:
    match config["workflow"]:
        case [["train", _]]:
            del config["workflow"]
        case [["train", interval], ["val", 1]]:
            config.put("val_loss_interval", interval, like=config.key("workflow"))
            del config["workflow"]
        case _:
            message = "only training, or training followed by one validation pass, can be kept"
            fix = "replace `workflow` with `val_loss_interval`, or with a hook"
            config.report(Safety.MANUAL, "workflow", message, fix)
