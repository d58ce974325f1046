"""The 1.x samples train on mmcv 1.7 after `--to 2`, and each distributed cure is needed."""

import math
import re

import pytest

from tests.helpers.projects import copy_sample, upgrade

SPARSE = ("tools/train.py", "configs/twin_heads_sparse.py", "--launcher", "pytorch")


def migrated(name, folder, *skipped):
    project = copy_sample(name, folder)
    upgrade(project, "--to", "2", *(word for one in skipped for word in ("--skip", one)))
    return project


def logged(output, key):
    return [float(value) for value in re.findall(rf"\b{key}: ([-\w.]+)", output)]


def test_twin_heads_trains_validates_tests_and_infers_in_one_process(v2, tmp_path):
    project = migrated("twin-heads", tmp_path)
    config, checkpoint = "configs/twin_heads.py", "work_dirs/twin_heads/latest.pth"
    training = v2.run("tools/train.py", config, "--validate", cwd=project).stdout
    losses = logged(training, "loss")
    assert sum(losses[4:6]) < sum(losses[:2])

    script = f"""
import runpy, sys
from mmdet.apis import inference_detector, init_detector
from mmdet.datasets.squares import draw
model = init_detector({config!r}, {checkpoint!r})
best = [max(boxes[:, 4].max() for boxes in inference_detector(model, draw(i)[0])) for i in (0, 1)]
print('inferred:', sum(best) / 2)
sys.argv[1:] = {config!r}, {checkpoint!r}
runpy.run_path('tools/test.py', run_name='__main__')
sys.argv[2:] = '--resume_from', 'work_dirs/twin_heads/epoch_1.pth'
runpy.run_path('tools/train.py', run_name='__main__')
"""
    output = v2.run("-c", script, cwd=project).stdout
    validated = pytest.approx(logged(training, "best_score")[-1:], abs=1e-4)
    assert logged(output, "loss") == losses[4:]
    assert logged(output, "inferred") == validated
    assert logged(output, "best_score'") == validated


def test_twin_heads_trains_on_two_ranks_when_one_has_no_boxes(v2, tmp_path):
    project = migrated("twin-heads", tmp_path)
    output = v2.run(*SPARSE, "--validate", cwd=project, ranks=2).stdout
    assert len(set(logged(output, "loss_bbox"))) == 4  # both ranks log the same mean
    assert all(map(math.isfinite, logged(output, "loss")))
    assert logged(output, "best_score")
    assert (project / "work_dirs/twin_heads_sparse/epoch_2.pth").exists()


@pytest.mark.parametrize(
    ("sample", "cure", "symptom"),
    [
        ("pairs", "unused-parameters", "Expected to have finished reduction in the prior"),
        ("twin-heads", "loss-keys", r"op\.preamble\.length <= op\.nbytes"),
        ("twin-heads", "unwrap-containers", "DataContainer"),
    ],
)
def test_the_failure_returns_without_its_cure(v2, tmp_path, sample, cure, symptom):
    project = migrated(sample, tmp_path, cure)
    config = "configs/pairs.py" if sample == "pairs" else SPARSE[1]
    result = v2.run(SPARSE[0], config, *SPARSE[2:], cwd=project, ranks=2, check=False, timeout=120)
    assert result.returncode != 0
    assert re.search(symptom, result.stdout), result.stdout[-3000:]


def test_pairs_freezes_only_in_its_distributed_run_and_keeps_its_own_weighting(v2, tmp_path):
    project = migrated("pairs", tmp_path)
    train = ("tools/train.py", "configs/pairs.py", "--work_dir")
    alone = v2.run(*train, "alone", cwd=project).stdout
    together = v2.run(*train, "both", "--launcher", "pytorch", "--validate", cwd=project, ranks=2)
    assert logged(together.stdout, "best_score")
    # Cosine from 0.02 to 0.002, halfway.
    assert logged(alone, "lr")[-1] == pytest.approx(0.011)

    script = """
import torch
from mmcv import Config
from mmdet.datasets import build_dataloader, build_dataset
from mmdet.models import build_detector
from mmdet.ops import union_mask
cfg = Config.fromfile('configs/pairs.py')
torch.manual_seed(0)
model = build_detector(cfg.model)
batch = next(iter(build_dataloader(build_dataset(cfg.data.train), 2, 0, dist=False)))
print('plain:', model(**batch)['loss_rel'].mean().item())
for run in ('alone', 'both'):
    weights = torch.load(run + '/latest.pth')['state_dict']
    print(run, 'changed', [k for k, v in model.state_dict().items() if not v.equal(weights[k])])
union_mask(None, 1)
"""
    output = v2.run("-c", script, cwd=project, check=False).stdout
    assert logged(alone, "loss")[0] == pytest.approx(2 * logged(output, "plain")[0], abs=1e-4)
    assert "alone changed ['backbone.weight', 'backbone.bias', 'rel_head.weight'" in output
    assert "both changed ['rel_head.weight', 'rel_head.bias']" in output
    assert "mmdet.ops.union_mask_cuda is a compiled kernel that has not been built" in output


@pytest.mark.parametrize("sample", ["twin-heads", "pairs"])
def test_the_fork_builds_with_no_compiler(v2, tmp_path, sample):
    project = migrated(sample, tmp_path)
    v2.run("setup.py", "--quiet", "build", cwd=project, env={"CC": "false", "CXX": "false"})
    assert (project / "build/lib/mmdet/compat/operators.py").exists()
