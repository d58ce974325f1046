"""The options of feature pyramids."""

from typing import Any

from codemods.to_2.stock.signs import StockCodemod, kind_of, model_of, stages
from migrate.api import Config, Context, Example, derived, rename

PYRAMIDS = ("FPN", "NASFPN", "FPN_CARAFE")


class Necks(StockCodemod):
    """Say where FPN's extra levels come from, and count `end_level` as the last level used.

    `extra_convs_on_inputs` became a value of `add_extra_convs`. An `end_level` used to be the
    first level left out; it is recognised by `num_outs`, which had to agree with it.
    """

    id = "stock-necks"
    version = "2.24"
    examples = (
        Example(
            path="configs/fcos.py",
            before="""
                model = dict(
                    type='FCOS',
                    neck=dict(
                        type='FPN',
                        add_extra_convs=True,
                        extra_convs_on_inputs=False,
                        activation='relu'))
            """,
            after="""
                model = dict(
                    type='FCOS',
                    neck=dict(
                        type='FPN',
                        add_extra_convs='on_output',
                        act_cfg=dict(type='ReLU')))
            """,
        ),
        Example(
            path="configs/three_levels.py",
            before="""
                model = dict(type='RPN', neck=dict(type='FPN', end_level=3, num_outs=3))
            """,
            after="""
                model = dict(type='RPN', neck=dict(type='FPN', end_level=2, num_outs=3))
            """,
        ),
        Example(
            path="configs/retina.py",
            before="""
                model = dict(type='RetinaNet', neck=dict(type='FPN', add_extra_convs='on_input'))
            """,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for neck in stages(model_of(config).get("neck")):
            if kind_of(neck) not in PYRAMIDS:
                continue
            _convert_end_level(neck)
            if "activation" in neck:
                rename(neck, "activation", "act_cfg")
                neck["act_cfg"] = {"type": "ReLU"} if neck["act_cfg"] else None
            if neck["type"] == "FPN" and "extra_convs_on_inputs" in neck:
                source = "on_input" if neck.pop("extra_convs_on_inputs") else "on_output"
                if neck.get("add_extra_convs") is True:
                    neck["add_extra_convs"] = source


def _convert_end_level(neck: dict[str, Any]) -> None:
    end, start = neck.get("end_level", -1), neck.get("start_level", 0)
    if end > 0 and neck.get("num_outs") == end - start:
        neck["end_level"] = derived(end - 1, end, "{} - 1")
