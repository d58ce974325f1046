"""Two ranks, one without boxes, on a head that is checkpointed and averages only its positives."""

import re

import pytest

from tests.helpers.projects import copy_sample, upgrade, write_tree

FILES = {
    "mmdet/models/counting_head.py": """
        import torch.distributed as dist
        import torch.nn.functional as F
        from torch.utils.checkpoint import checkpoint

        from mmdet.utils import MODELS
        from .twin_head import TwinHead


        def summed(tensor):
            tensor = tensor.clone()
            dist.all_reduce(tensor)
            return tensor


        @MODELS.register_module
        class CountingHead(TwinHead):
            def __init__(self, use_checkpoint=False, **kwargs):
                super().__init__(**kwargs)
                self.use_checkpoint = use_checkpoint

            def forward(self, features, rois):
                pooled = self.align(features, rois).flatten(1)
                if self.use_checkpoint:
                    return checkpoint(self.fc_cls, pooled), self.fc_reg(pooled)
                return self.fc_cls(pooled), self.fc_reg(pooled)

            def loss(self, scores, shifts, labels, targets):
                hits = labels > 0
                losses = dict(loss_cls=F.cross_entropy(scores, labels), own=hits.sum().float())
                if hits.any():
                    total = summed(hits.sum())
                    losses['loss_bbox'] = (shifts - targets)[hits].abs().sum() / total
                    losses['total'] = total.float()
                return losses
        """,
    "configs/counting.py": """
        _base_ = './twin_heads_sparse.py'
        model = dict(bbox_head=dict(type='CountingHead', use_checkpoint=True))
        """,
}
TRAIN = ("tools/train.py", "configs/counting.py", "--launcher", "pytorch")


def migrated(folder, *options):
    project = write_tree(copy_sample("twin-heads", folder), FILES)
    with (project / "mmdet/models/__init__.py").open("a") as file:
        file.write("from .counting_head import CountingHead\n")
    upgrade(project, *options)
    return project


@pytest.mark.parametrize("target", ["2", "3"])
def test_the_ranks_stay_in_step_and_sum_their_positives(v2, v3, tmp_path, target):
    runtime = v2 if target == "2" else v3
    output = runtime.run(
        *TRAIN, cwd=migrated(tmp_path, "--to", target), ranks=2, timeout=300
    ).stdout
    own, total = (re.findall(rf"\b{key}: ([\d.]+)", output) for key in ("own", "total"))
    # Both are logged as means over the ranks, and a rank without boxes logs no total.
    assert {round(float(b) / float(a), 3) for a, b in zip(own, total, strict=True)} == {1, 2}


def test_checkpointing_fails_without_its_cure(v3, tmp_path):
    project = migrated(tmp_path, "--skip", "gradient-checkpoints")
    result = v3.run(*TRAIN, cwd=project, ranks=2, check=False, timeout=300)
    assert "Expected to mark a variable ready only once" in result.stdout
