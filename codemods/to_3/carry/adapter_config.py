from codemods.mmdet.imports import CARRIED
from codemods.shared.custom_imports import add_custom_import
from codemods.to_3.carry.carried_parts import ADAPTER, needs_adapter
from migrate.api import Config, ConfigCodemod, Context, Example, Shape, typed_dicts

_USUAL_FIELDS = ["gt_bboxes", "gt_labels"]
_CARRIED = {
    f"{CARRIED}/__init__.py": "",
    "mmdet_compat/__init__.py": "",
    "mmdet_compat/detector_adapter.py": "",
    "heads.py": f"""
        from {CARRIED}.models import HEADS


        @HEADS.register_module()
        class ThinHead:
            pass
        """,
}


class AdapterConfig(ConfigCodemod):
    """Put a model with carried parts behind `DetectorAdapter`.

    The model's own keys stay where they are, in 2.x's spelling, so child configs and
    `--cfg-options model.…` work as before. `fields` lists what `Collect` gave `forward_train`.
    """

    id = "adapter-config"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.CONFIGS)
    examples = (
        Example(
            "model = dict(type='RetinaNet', bbox_head=dict(type='ThinHead'))\n",
            """
            model = dict(
                type='DetectorAdapter',
                detector='RetinaNet',
                bbox_head=dict(type='ThinHead'))
            custom_imports = dict(imports=['mmdet_compat.detector_adapter'])
            """,
            path="configs/thin.py",
            given=_CARRIED,
        ),
        Example(
            "model = dict(type='RetinaNet', bbox_head=dict(type='RetinaHead'))\n",
            path="configs/stock.py",
            given=_CARRIED,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if not needs_adapter(config, context):
            return
        model = config["model"]
        rest = {key: model.pop(key) for key in list(model) if key != "type"}
        model["detector"], model["type"] = model["type"], ADAPTER
        if (fields := _collected(config, "train")) not in ([], _USUAL_FIELDS):
            model["fields"] = fields
        if fields := _collected(config, "test"):
            model["test_fields"] = fields
        model.update(rest)
        add_custom_import(config, context, "detector_adapter")


def _collected(config: Config, split: str) -> list[str]:
    steps = typed_dicts(config.find(f"data.{split}") or config.whole.find(f"data.{split}"))
    keys = next((step.get("keys") for step in steps if step["type"] == "Collect"), None)
    return [str(key) for key in keys or () if key != "img"]
