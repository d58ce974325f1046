"""After both hops, the 1.x samples compute on mmengine what their `--to 2` form does on mmcv."""

import json
import re
import shutil

import pytest

from tests.helpers.projects import FIXTURES, copy_sample, read_tree, upgrade

# In the first, one process has a step without boxes. The second freezes layers when distributed.
CONFIGS = {"twin-heads": "configs/twin_heads_sparse.py", "pairs": "configs/pairs.py"}


def scores(result):
    """Without repeats: a script that also sets up the root logger prints each line twice."""
    found = re.findall(r"best_score'?: ([\d.]+)", result.stdout)
    return [float(value) for value in dict.fromkeys(found)]


@pytest.mark.parametrize("sample", CONFIGS)
def test_trains_validates_and_resumes_as_before(v2, v3, tmp_path, sample):
    old, new = (copy_sample(sample, tmp_path / name) for name in ("old", "new"))
    upgrade(old, "--to", "2")
    upgrade(new)
    train = ("tools/train.py", CONFIGS[sample], "--work_dir")
    together = (*train, "both", "--launcher", "pytorch", "--validate")

    expected = scores(v2.run(*together, cwd=old, ranks=2))
    assert len(expected) == 2
    assert scores(v3.run(*together, cwd=new, ranks=2)) == pytest.approx(expected, abs=2e-4)

    v2.run(*train, "alone", cwd=old)
    resume = (*train, "resumed", "--resume_from", old / "alone/epoch_1.pth")
    v2.run(*resume, cwd=old)
    v3.run(*resume, cwd=new)

    pairs = [one / run / "epoch_2.pth" for run in ("both", "resumed") for one in (old, new)]
    control = [old / "both/epoch_1.pth", new / "both/epoch_2.pth"]
    output = v3.run(FIXTURES / "forks/weight_gap.py", *pairs, *control, cwd=new).stdout
    *same, an_epoch_apart = json.loads(output.splitlines()[-1])
    assert max(same) < 1e-5
    assert an_epoch_apart > 1e-4
    assert b"message_hub" in (new / "resumed/epoch_2.pth").read_bytes()

    if (new / "tools/test.py").exists():
        test = ("tools/test.py", CONFIGS[sample], old / "both/epoch_2.pth")
        assert scores(v3.run(*test, cwd=new)) == pytest.approx(expected[-1:], abs=2e-4)


@pytest.mark.parametrize("sample", [*CONFIGS, "glimpse"])
def test_two_hops_equal_one_and_a_second_run_changes_nothing(tmp_path, sample):
    at_once, in_steps = (copy_sample(sample, tmp_path / name) for name in ("one", "two"))
    report = upgrade(at_once)
    upgrade(in_steps, "--to", "2")
    upgrade(in_steps)
    assert read_tree(in_steps) == read_tree(at_once)
    upgrade(in_steps)
    assert read_tree(in_steps) == read_tree(at_once)
    manual = {one["codemod"] for one in report["findings"] if one["safety"] == "manual"}
    assert manual <= {"custom-kernels"}


def test_a_runner_with_copies_of_the_first_runners_methods_does_what_it_did(v2, v3, tmp_path):
    old, new = (copy_sample("pairs", tmp_path / name) for name in ("old", "new"))
    for project, options in ((old, ("--to", "2")), (new, ())):
        shutil.copy(FIXTURES / "forks/averaging_runner.txt", project / "mmdet/core/averaging.py")
        train, config = project / "mmdet/apis/train.py", project / "configs/pairs.py"
        own = "obj_from_dict\nfrom mmdet.core.averaging import AveragingRunner as Runner"
        train.write_text(train.read_text().replace("Runner, obj_from_dict", own))
        config.write_text(config.read_text().replace("(grad_clip=", "(keep=0.75, grad_clip="))
        findings = upgrade(project, *options)["findings"]
        assert {one["codemod"] for one in findings if one["safety"] == "manual"} <= {
            "custom-kernels"
        }
    v2.run("tools/train.py", "configs/pairs.py", "--work_dir", "run", cwd=old)
    v3.run("tools/train.py", "configs/pairs.py", "--work_dir", "run", cwd=new)

    names = ("epoch_2.pth", "average.pth")
    pairs = [one / "run" / name for name in names for one in (old, new)]
    output = v3.run(FIXTURES / "forks/weight_gap.py", *pairs, *pairs[1::2], cwd=new).stdout
    *same, from_average = json.loads(output.splitlines()[-1])
    assert max(same) < 1e-5 < 1e-4 < from_average
