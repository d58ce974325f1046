import subprocess

import pytest

from tests.helpers.plugins import findings
from tests.helpers.projects import upgrade, write_tree

CONFIG = {"configs/a.py": "optimizer = dict(type='SGD', lr=0.1)\n"}


def arguments(tmp_path, command, **others):
    """What the shell hands to the program after the migration."""
    script = f'python() {{ printf "%s\\n" "$@"; }}\nsrun() {{ shift; "$@"; }}\n{command}\n'
    write_tree(tmp_path, {**CONFIG, "run.sh": script, **others})
    upgrade(tmp_path, "--only", "launch-flags")
    assert upgrade(tmp_path, "--only", "launch-flags")["files"] == []
    run = subprocess.run(["bash", "run.sh", "one"], cwd=tmp_path, capture_output=True, text=True)
    assert run.stderr == ""
    return "|".join(run.stdout.splitlines())


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        (
            "python tools/train.py a.py \\\n  --seed=3 \\\n  --no-validate \\\n  --work-dir w",
            "tools/train.py|a.py|--work-dir|w|--cfg-options|randomness.seed=3"
            "|val_cfg=None|val_dataloader=None|val_evaluator=None",
        ),
        (
            'srun --gpus=8 python train.py a.py --auto-resume --options "data.train.classes=a b"',
            "train.py|a.py|--resume|--cfg-options|train_dataloader.dataset.metainfo.classes=a b",
        ),
        (
            "python tools/test.py a.py e.pth --format-only --eval-options jsonfile_prefix=$1 | cat",
            "tools/test.py|a.py|e.pth|--cfg-options|test_evaluator.format_only=True"
            "|test_evaluator.outfile_prefix=one",
        ),
        (
            "python tools/test.py a.py e.pth --cfg-options data.test.ann_file=t.json --eval bbox #",
            "tools/test.py|a.py|e.pth|--cfg-options|test_dataloader.dataset.ann_file=t.json"
            "|test_evaluator.ann_file=t.json|test_evaluator.metric=bbox",
        ),
        (
            'python tools/train.py a.py --seed 0 "$@"',
            "tools/train.py|a.py|one|--cfg-options|randomness.seed=0",
        ),
        ("python other.py --seed 3", "other.py|--seed|3"),
    ],
)
def test_stock_scripts_get_their_new_arguments(tmp_path, command, wanted):
    assert arguments(tmp_path, command) == wanted


def test_a_projects_own_script_keeps_its_flags(tmp_path):
    command = "python train.py a.py --seed 3 --cfg-options optimizer.lr=1"
    wanted = "train.py|a.py|--seed|3|--cfg-options|optim_wrapper.optimizer.lr=1"
    assert arguments(tmp_path, command, **{"train.py": "import mmdet\n"}) == wanted


def test_notebook_findings_name_the_cell_and_the_new_spelling(tmp_path):
    cell = '{"cell_type": "%s", "source": ["%s"]}'
    sources = [("markdown", "from mmcv import Config"), ("code", "cfg.optimizer.lr = 1 # mmdet")]
    notebook = '{"cells": [\n' + ",\n".join(cell % pair for pair in sources) + "]}"
    report = upgrade(write_tree(tmp_path, {**CONFIG, "a.ipynb": notebook}))
    assert findings(report, "manual") == [("a.ipynb", "cell 2 is written for mmdet 2.x")]
    assert "optim_wrapper.optimizer.lr" in str(report["findings"])
