"""Which classes go native, which are carried with their model, and which take the whole project."""

import pytest

from tests.helpers.projects import FIXTURES, upgrade, write_tree

IMPORTS = """\
from mmcv.runner import HOOKS, Hook, LrUpdaterHook
from mmdet.core import AnchorGenerator, MaxIoUAssigner
from mmdet.datasets import PIPELINES, CocoDataset, VOCDataset
from mmdet.datasets.pipelines import Resize
from mmdet.models import FPN, HEADS, ResNet, RetinaHead, RetinaNet, StandardRoIHead

class Mixin:
    def loss_single(self): pass

"""
WRAP = "forward_train(self, img, metas, gt_bboxes):\n        "
CLASSES = [
    ("Native", "", "ResNet", "def forward(self, x): pass"),
    ("Native", "", "FPN", "def forward(self, maps): return self.lateral_convs"),
    ("Native", "", "RetinaHead", "def _init_layers(self): pass"),
    ("Native", "", "RetinaNet", "def extract_feat(self, img): pass"),
    ("Native", "", "RetinaNet", f"def {WRAP}return super().forward_train(img, metas, gt_bboxes)"),
    ("Native", "", "CocoDataset", "def _parse_ann_info(self, image, anns): pass"),
    ("Native", "", "VOCDataset", "CLASSES = ('bolt',)"),
    ("Native", "HOOKS", "Hook", "def before_epoch(self, runner): pass"),
    ("Carried model", "", "RetinaHead", "def loss_single(self): pass"),
    ("Carried model", "", "RetinaHead", "def predict(self): pass"),
    ("Carried model", "", "RetinaHead", "def extra(self): return self.get_anchors()"),
    ("Carried model", "", "StandardRoIHead", "def _bbox_forward_train(self): pass"),
    ("Carried model", "", "MaxIoUAssigner", "def assign(self): pass"),
    ("Carried model", "", "AnchorGenerator", "def grid_anchors(self): pass"),
    ("Carried model", "", "RetinaNet", f"def {WRAP}return super().forward_train(img, metas, [])"),
    ("Carried model", "", "RetinaNet", "def simple_test(self): pass"),
    ("Carried model", "", "RetinaNet", "def forward(self, img, metas, return_loss): pass"),
    ("Carried model", "", "Mixin, RetinaHead", "pass"),
    ("Carried model", "HEADS", "object", "pass"),
    ("Carried whole", "", "RetinaNet", "def train_step(self): pass"),
    ("Carried whole", "", "CocoDataset", "def __getitem__(self, index): pass"),
    ("Carried whole", "", "CocoDataset", "def __init__(self, img_prefix, **kwargs): pass"),
    ("Carried whole", "", "VOCDataset", "def get_ann_info(self, index): pass"),
    ("Carried whole", "", "Resize", "pass"),
    ("Carried whole", "PIPELINES", "object", "def __call__(self, r): return r['ann_info']"),
    ("Carried whole", "HOOKS", "LrUpdaterHook", "pass"),
]


@pytest.mark.parametrize(("outcome", "registry", "parent", "body"), CLASSES)
def test_route(tmp_path, outcome, registry, parent, body):
    decorator = f"@{registry}.register_module()\n" if registry else ""
    write_tree(tmp_path, {"own.py": f"{IMPORTS}{decorator}class Own({parent}):\n    {body}\n"})
    report = upgrade(tmp_path, "--upstream", FIXTURES / "plugins" / "upstream")
    assert report["outcome"].startswith(outcome)
    assert [one for one in report["findings"] if one["codemod"] == "uncalled-overrides"] == []


def test_a_class_under_a_condition_is_seen(tmp_path):
    own = "if has_mmdet:\n    class Own(RetinaHead):\n        def loss_single(self): pass\n"
    report = upgrade(write_tree(tmp_path, {"own.py": IMPORTS + own}), "--skip", "carry-mmdet2")
    assert "never calls Own.loss_single" in str(report["findings"])
