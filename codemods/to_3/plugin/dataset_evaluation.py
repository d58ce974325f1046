from typing import Any

from codemods.shared.custom_imports import add_custom_import
from codemods.to_3.plugin.datasets import is_dataset
from codemods.to_3.plugin_code import PLUGIN, classes_by_type
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, clone, typed_dicts

_LOOP_KEYS = ("interval", "start", "dynamic_intervals", "by_epoch", "save_best", "rule")

_HOOK_KEYS = ("tmpdir", "gpu_collect", "broadcast_bn_buffer", "greater_keys", "less_keys")

_TRAYS = """
    from mmdet.datasets import DATASETS, CocoDataset


    @DATASETS.register_module()
    class Trays(CocoDataset):
        def evaluate(self, results, **options):
            return dict(found=len(results))
    """


class DatasetEvaluation(ConfigCodemod):
    """Score a dataset that has its own `evaluate`, or `CustomDataset`'s, with that method.

    3.x never calls it. `DatasetMetric`, a support module, hands it the results in their 2.x form
    and the options that stood in `evaluation`.
    """

    id = "dataset-evaluation"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            """
            data = dict(val=dict(type='Trays', ann_file='val.json', pipeline=[]))
            evaluation = dict(interval=2, metric='found')
            """,
            """
            data = dict(val=dict(type='Trays', ann_file='val.json', pipeline=[]))
            evaluation = dict(interval=2)
            val_evaluator = dict(type='DatasetMetric', metric='found')
            custom_imports = dict(imports=['mmdet_compat.evaluation'])
            """,
            path="configs/trays.py",
            given={"trays.py": _TRAYS},
        ),
        Example("data = dict(val=dict(type='CocoDataset'))\n", path="configs/coco.py"),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        stated = config.get("evaluation") or config.whole.get("evaluation") or {}
        options = {key: stated[key] for key in stated if key not in (*_LOOP_KEYS, *_HOOK_KEYS)}
        present = [split for split in ("val", "test") if config.has(f"data.{split}")]
        splits = [one for one in present if _scores_itself(config, context, one, options)]
        for split in (split for split in splits if not config.has(f"{split}_evaluator")):
            evaluator = dict(type="DatasetMetric", **clone(options))
            config.put(f"{split}_evaluator", evaluator, like=config.key("evaluation"))
            add_custom_import(config, context, "evaluation")
        for key in options if splits and splits == present else ():
            config.take(f"evaluation.{key}")


def _scores_itself(config: Config, context: Context, split: str, options: dict[str, Any]) -> bool:
    section, classes = config.find(f"data.{split}"), context.once(classes_by_type)
    for part in typed_dicts(section):
        own = classes.get(part["type"])
        if not own or not is_dataset(own):
            continue
        is_single = part is section and not isinstance(part.get("ann_file"), list | tuple)
        if own.method("evaluate") and not is_single:
            message = f"{own.info.name}.evaluate is not called for a split of several datasets"
            config.report(Safety.MANUAL, part, message, "test each of them with its own config")
        elif is_single:
            # VOCMetric would count each box one pixel larger than CustomDataset did.
            is_custom = any(name.endswith(".CustomDataset") for name in own.outside)
            is_plain = options.get("metric", "mAP") in ("mAP", ["mAP"])
            return bool(own.method("evaluate")) or (is_custom and is_plain)
    return False
