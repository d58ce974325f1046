"""3.3's semantic head scales its maps itself, and so does a subclass of it."""

import pytest

from tests.helpers.projects import upgrade, write_tree

HEAD = """
    from mmdet.models import HEADS
    from mmdet.models.roi_heads import FusedSemanticHead
    from torch.nn import Module


    @HEADS.register_module()
    class Stuff({}):
        pass
    """
CONFIG = """
    model = dict(type='HybridTaskCascade', roi_head=dict(semantic_head=dict(type='Stuff')))
    train_pipeline = [
        dict(type='LoadImageFromFile'),
        dict(type='Normalize', mean=[1, 2, 3], std=[4, 5, 6]),
        dict(type='Pad', size_divisor=32),
        dict(type='SegRescale', scale_factor=0.25),
        dict(type='DefaultFormatBundle'),
        dict(type='Collect', keys=['img', 'gt_semantic_seg']),
    ]
    data = dict(train=dict(type='CocoDataset', pipeline=train_pipeline))
    """


@pytest.mark.parametrize(("parent", "scales"), [("FusedSemanticHead", True), ("Module", False)])
def test_the_map_is_scaled_once(tmp_path, parent, scales):
    files = {"stuff.py": HEAD.format(parent), "configs/a.py": CONFIG}
    upgrade(write_tree(tmp_path, files), "--native", "--from", "2.28")
    config = (tmp_path / "configs/a.py").read_text()
    assert "DetectorAdapter" not in config
    assert ("seg_scale_factor=0.25" in config, "SegRescale" in config) == (scales, not scales)
