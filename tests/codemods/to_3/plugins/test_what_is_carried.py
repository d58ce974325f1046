"""Which classes go native, which are carried with their model, and which take the whole project."""

import pytest

from tests.helpers.projects import FIXTURES, upgrade, write_tree

IMPORTS = """\
from mmcv.runner import HOOKS, Hook, LrUpdaterHook
from mmdet.core import AnchorGenerator, MaxIoUAssigner
from mmdet.datasets import PIPELINES, CocoDataset, VOCDataset
from mmdet.datasets.pipelines import Resize
from mmdet.models import FPN, HEADS, ResNet, RetinaHead, RetinaNet, StandardRoIHead
from mmdet.utils.util_mixins import NiceRepr

class Mixin:
    def loss_single(self): pass

"""
WRAP = "forward_train(self, img, metas, gt_bboxes):\n        "
MODEL, WHOLE = "Model on 2.x code", "Whole project on 2.x code"
CLASSES = [
    ("Native", "", "ResNet", "def forward(self, x): pass"),
    ("Native", "", "FPN", "def forward(self, maps): return self.lateral_convs"),
    ("Native", "", "RetinaHead", "def _init_layers(self): pass"),
    ("Native", "", "RetinaNet", "def extract_feat(self, img): pass"),
    ("Native", "", "RetinaNet", f"def {WRAP}return super().forward_train(img, metas, gt_bboxes)"),
    ("Native", "", "CocoDataset", "def _parse_ann_info(self, image, anns): pass"),
    ("Native", "", "VOCDataset", "CLASSES = ('bolt',)"),
    ("Native", "", "NiceRepr", "def __nice__(self): return ''"),
    ("Native", "HOOKS", "Hook", "def before_epoch(self, runner): pass"),
    (MODEL, "", "RetinaHead", "def loss_single(self): pass"),
    (MODEL, "", "RetinaHead", "def predict(self): pass"),
    (MODEL, "", "RetinaHead", "def extra(self): return self.get_anchors()"),
    (MODEL, "", "StandardRoIHead", "def _bbox_forward_train(self): pass"),
    (MODEL, "", "MaxIoUAssigner", "def assign(self): pass"),
    (MODEL, "", "AnchorGenerator", "def grid_anchors(self): pass"),
    (MODEL, "", "RetinaNet", f"def {WRAP}return super().forward_train(img, metas, [])"),
    (MODEL, "", "RetinaNet", "def simple_test(self): pass"),
    (MODEL, "", "RetinaNet", "def forward(self, img, metas, return_loss): pass"),
    (MODEL, "", "Mixin, RetinaHead", "pass"),
    (MODEL, "HEADS", "object", "pass"),
    (WHOLE, "", "RetinaNet", "def train_step(self): pass"),
    (WHOLE, "", "CocoDataset", "def __getitem__(self, index): pass"),
    (WHOLE, "", "CocoDataset", "def __init__(self, img_prefix, **kwargs): pass"),
    (WHOLE, "", "VOCDataset", "def get_ann_info(self, index): pass"),
    (WHOLE, "", "Resize", "pass"),
    (WHOLE, "PIPELINES", "object", "def __call__(self, r): return r['ann_info']"),
    (WHOLE, "HOOKS", "LrUpdaterHook", "pass"),
]


@pytest.mark.parametrize(("outcome", "registry", "parent", "body"), CLASSES)
def test_outcome(tmp_path, outcome, registry, parent, body):
    decorator = f"@{registry}.register_module()\n" if registry else ""
    write_tree(tmp_path, {"own.py": f"{IMPORTS}{decorator}class Own({parent}):\n    {body}\n"})
    report = upgrade(tmp_path, "--upstream", FIXTURES / "plugins" / "upstream")
    assert report["outcome"].startswith(outcome)
    assert [one for one in report["findings"] if one["codemod"] == "uncalled-overrides"] == []


def test_a_class_under_a_condition_is_seen(tmp_path):
    own = "if has_mmdet:\n    class Own(RetinaHead):\n        def loss_single(self): pass\n"
    report = upgrade(write_tree(tmp_path, {"own.py": IMPORTS + own}), "--skip", "carry-mmdet2")
    assert "never calls Own.loss_single" in str(report["findings"])


def test_comments_do_not_change_the_plan(tmp_path):
    files = {
        "det/nets/head.py": f"{IMPORTS}class Own(RetinaHead):\n    def predict(self): pass\n"
        "@PIPELINES.register_module()\nclass Unused(Resize): pass\n",
        "det/train.py": "import mmdet\nimport nets.head\n",
        "det/configs/a.py": "model = dict(type='RetinaNet')\n",
    }
    remark = '"""Unused, mmseg, __main__.\nimport mmengine\n"""  # dict(type="FPN"), force=True\n'
    plans = []
    for name, ending in (("plain", ""), ("remarked", remark)):
        write_tree(tmp_path / name, {path: text + ending for path, text in files.items()})
        report = upgrade(tmp_path / name, "--upstream", FIXTURES / "plugins" / "upstream")
        plans.append((report["outcome"], [(f["path"], f["codemods"]) for f in report["files"]]))
    assert plans[0] == plans[1]
    assert plans[0][0].startswith(MODEL)


def test_a_script_that_sets_up_a_runner_outside_any_function_takes_the_whole_project(tmp_path):
    script = f"{IMPORTS}from mmcv.runner import EpochBasedRunner\n\nEpochBasedRunner(model).run()\n"
    write_tree(tmp_path, {"fit.py": script})
    report = upgrade(tmp_path, "--upstream", FIXTURES / "plugins" / "upstream")
    assert report["outcome"].startswith(WHOLE)
