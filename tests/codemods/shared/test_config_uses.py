"""Which expressions count as the whole config. Each case reads `.workflow` of one, or must not."""

from textwrap import dedent

import pytest

from codemods.mmdet.moved_keys import moved, stock_keys
from codemods.shared.config_uses import keys_read
from migrate.api import Codemod, Example
from migrate.testing import run_on

LOAD = "from mmcv import Config\nfrom mmdet.helpers import *\nfrom mmdet import helpers\n"
FLOWS = {
    "a loaded value": ("x = Config.fromfile('a')\nx.workflow", ""),
    "a copy": ("import copy\nx = Config.fromfile('a')\ny = copy.deepcopy(x)\ny.workflow", ""),
    "a telltale": ("", "def f(x):\n    return x['data'].train, x.workflow"),
    "an argument": ("helpers.f(1, Config.fromfile('a'))", "def f(n, x):\n    return x.workflow"),
    "a keyword, handed on": (
        "helpers.f(x=Config.fromfile('a'))",
        "def f(n=1, x=None):\n    g(x)\ndef g(y):\n    return y.workflow",
    ),
    "a result": (
        "x = helpers.f()\nx.workflow",
        "import mmcv\ndef f():\n    y = mmcv.Config.fromfile('a')\n    return y",
    ),
    "an attribute": (
        "helpers.A(Config.fromfile('a'))",
        """
        class A:
            def __init__(self, x):
                self.settings = x
            def f(self):
                return self.settings.workflow
        """,
    ),
    "a parameter named so": ("", "def f(cfg):\n    return cfg.workflow"),
}
OTHERS = {
    "a section": (
        "helpers.f(Config.fromfile('a').model)",
        "def f(cfg):\n    return cfg.workflow",
    ),
    "a local named so": ("", "def f(self):\n    cfg = self.test_cfg\n    return cfg.workflow"),
    "a namesake": ("def f():\n    x = Config.fromfile('a')\ndef g(x):\n    x.workflow", ""),
}


class Reader(Codemod):
    id = "reader"
    version = "3.0"

    def run(self, context):
        self.keys = keys_read(context)


@pytest.mark.parametrize("case", [*FLOWS, *OTHERS])
def test_the_config_is_followed_by_its_value(case):
    script, helpers = (FLOWS | OTHERS)[case]
    files = {"tools/run.py": LOAD + script, "mmdet/helpers.py": dedent(helpers)}
    run_on(reader := Reader(), Example(""), files)
    assert ("workflow" in reader.keys) == (case in FLOWS)


@pytest.mark.parametrize(
    ("key", "in_fork", "on_stock"),
    [
        ("optimizer.lr", "optim_wrapper.optimizer.lr", ["optim_wrapper.optimizer.lr"]),
        ("optimizer_config.x", None, None),
        ("evaluation.save_best", "val_evaluator.save_best", None),
        ("model.neck", None, ["model.neck"]),
        (
            "data.train.dataset.classes",
            "train_dataloader.dataset.dataset.classes",
            ["train_dataloader.dataset.dataset.metainfo.classes"],
        ),
    ],
)
def test_a_key_moves_as_its_stack_needs(key, in_fork, on_stock):
    assert (moved(key), stock_keys(key)) == (in_fork, on_stock)
