"""Stock parts that a later 2.x release changed are named, for the projects that predate it."""

import re

import pytest

from tests.helpers.projects import upgrade, write_tree

FCOS = "dict(type='FCOS', bbox_head=dict(type='FCOSHead'), test_cfg=dict(nms_pre=1000))"
RPN = "dict(type='RPN', rpn_head=dict(type='RPNHead'), test_cfg=dict(rpn=dict(min_bbox_size={})))"
LOSS = "dict(type='GFL', bbox_head=dict(type='GFLHead', loss_bbox={}))"
ENTROPY = "dict(type='CrossEntropyLoss', use_sigmoid={}, class_weight=[1, 2])"
OWN_LOSS = """
    from torch import nn
    from mmdet.models import LOSSES
    from mmdet.models.losses import CIoULoss as Stock


    @LOSSES.register_module(force=True)
    class {}:
        def {}(self):
            return 0
"""


def named(root, model, *options, code=None):
    files = {"configs/a.py": f"model = {model}\nrunner = dict(max_epochs=12)\n"}
    report = upgrade(write_tree(root, files | ({"own.py": code} if code else {})), *options)
    found = [one for one in report["findings"] if one["codemod"] == "changed-since-release"]
    return {re.search(r"2\.\d+", one["message"])[0]: one["safety"] for one in found}


@pytest.mark.parametrize("target", ["2", "3"])
@pytest.mark.parametrize(
    ("model", "release", "expected"),
    [
        (FCOS, "2.8", {"2.9": "review", "2.18": "safe"}),
        (FCOS, "2.9", {"2.18": "safe"}),
        (FCOS, "2.18", {}),
        (RPN.format(0), "2.11", {"2.15": "safe"}),
        (RPN.format(8), "2.11", {}),
        (LOSS.format(ENTROPY.format(True)), "2.3", {"2.4": "review"}),
        (LOSS.format(ENTROPY.format(False)), "2.3", {}),
        (LOSS.format("{'type': 'CIoULoss'}"), "2.10", {"2.16": "review"}),
    ],
)
def test_changes_after_the_release_are_named(tmp_path, target, model, release, expected):
    assert named(tmp_path, model, "--from", release, "--to", target) == expected


def test_without_a_release_only_what_changes_the_losses_is_named(tmp_path):
    assert named(tmp_path, FCOS) == {"2.9": "review"}


def test_a_migrated_config_is_not_named_again(tmp_path):
    assert named(tmp_path, FCOS, "--from", "2.8")
    assert not [one for one in upgrade(tmp_path)["findings"] if "since mmdet" in one["message"]]


@pytest.mark.parametrize(
    ("heading", "method", "expected"),
    [
        ("Mine(Stock)", "extra", {"2.16": "review"}),
        ("Mine(Stock)", "forward", {}),
        ("CIoULoss(nn.Module)", "extra", {}),
    ],
)
def test_an_own_class_counts_only_if_it_runs_the_stock_code(tmp_path, heading, method, expected):
    model = LOSS.format(f"dict(type='{heading.partition('(')[0]}')")
    code = OWN_LOSS.format(heading, method)
    assert named(tmp_path, model, "--from", "2.10", code=code) == expected
