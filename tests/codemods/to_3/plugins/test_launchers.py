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
        (
            'OPTS="--seed 3 --cfg-options optimizer.lr=1"\npython tools/train.py a.py $OPTS 2>&1',
            "tools/train.py|a.py|--cfg-options|optim_wrapper.optimizer.lr=1|randomness.seed=3",
        ),
        (
            'S=tools/train.py; A=(--seed 3 --work-dir "é w")\npython "$S" a.py "${A[@]}"',
            "tools/train.py|a.py|--work-dir|é w|--cfg-options|randomness.seed=3",
        ),
        (
            "cat <<END\npython tools/train.py a.py --seed 3\nEND",
            "python tools/train.py a.py --seed 3",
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


@pytest.mark.parametrize(
    "text",
    [
        'O="--seed 3"\npython tools/train.py a.py $O\npython other.py $O\n',
        'O=\nif [ "$1" ]; then O="--seed 3"; fi\npython tools/train.py a.py $O\n',
    ],
)
def test_options_that_cannot_leave_their_variable_are_named(tmp_path, text):
    report = upgrade(write_tree(tmp_path, {**CONFIG, "run.sh": text}), "--only", "launch-flags")
    assert (tmp_path / "run.sh").read_text() == text
    assert [path for path, _ in findings(report, "manual")] == ["run.sh"]


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("bin/fit", "#!/usr/bin/env bash\npython tools/train.py a.py {}\n"),
        ("job.sbatch", "srun bash -c 'python tools/train.py a.py {}'\n"),
        ("Makefile", "fit: data\n\t@$(PY) tools/train.py $(CFG) \\\n\t  {}\n"),
        ("Makefile", "OPTS ?= {}\nfit:\n\tpython tools/train.py a.py $(OPTS)\n"),
        ("fit.bat", "rem don't\r\npython tools\\train.py %1 ^\r\n  {}\r\npause\r\n"),
        ("fit.bat", "set OPTS={}\npython tools\\train.py a.py %OPTS%\n"),
        ("fit.ps1", "param([int]$n = 1)\n& python .\\tools\\train.py a.py `\n  {}\n"),
        ("README.md", "It's easy: `python tools/train.py <CONFIG> {}`.\n"),
    ],
)
def test_each_kind_of_launcher(tmp_path, path, template):
    old = "--resume-from e.pth --cfg-options optimizer.lr=1 --seed 3"
    new = "--resume e.pth --cfg-options optim_wrapper.optimizer.lr=1 randomness.seed=3"
    files = {**CONFIG, path: template.format(old).encode(), "bin/tool": b"\x7fELF\0"}
    report = upgrade(write_tree(tmp_path, files), "--only", "launch-flags")
    assert (tmp_path / path).read_bytes() == template.format(new).encode()
    assert [one for one in report["findings"] if one["path"] != "configs/a.py"] == []
