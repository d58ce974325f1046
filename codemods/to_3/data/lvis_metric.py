from codemods.shared.custom_imports import add_custom_import
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape, typed_dicts

_METRIC = "val_evaluator = dict(type='LVISMetric', ann_file='lvis_v1_val.json')\n"


class LvisMetric(ConfigCodemod):
    """Let `LVISMetric` run on numpy 1.24 and later, where the lvis package misses `np.float`.

    A plugin's configs import a support module that restores the name. A project of configs alone
    has no code to hold it, so there it is a finding.
    """

    id = "lvis-metric"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.CONFIGS)
    examples = (
        Example(
            _METRIC,
            _METRIC + "custom_imports = dict(imports=['mmdet_compat.lvis_numpy'])\n",
            path="configs/lvis.py",
            shape=Shape.PLUGIN,
        ),
        Example(_METRIC, path="configs/lvis.py", shape=Shape.CONFIGS, findings=(Safety.REVIEW,)),
        Example(_METRIC.replace("LVIS", "Coco"), path="configs/coco.py", shape=Shape.PLUGIN),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        evaluators = typed_dicts([config.get("val_evaluator"), config.get("test_evaluator")])
        metric = next((one for one in evaluators if one["type"] == "LVISMetric"), None)
        if metric and context.project.shape is Shape.PLUGIN:
            add_custom_import(config, context, "lvis_numpy")
        elif metric:
            message = "lvis 0.5.3 evaluates with np.float, which this stack's numpy lacks"
            fix = "in the installed lvis/eval.py, replace both `np.float` by `float`"
            config.report(Safety.REVIEW, metric, message, fix)
