"""A fork goes through `upgrade --stack portable` and `migrate env`, and runs on the newest torch.

The environment is really installed: 3 GB of downloads, unless uv has them already.
"""

import json
import os
import re
import shlex
import subprocess
from types import SimpleNamespace

import pytest
from uv import find_uv_bin

from tests.helpers.projects import FIXTURES, copy_sample, migrate, upgrade
from tests.helpers.runtime import Runtime

pytestmark = [pytest.mark.runtime, pytest.mark.xdist_group("portable")]
TRAIN = ("tools/train.py", "configs/twin_heads.py", "--validate", "--work_dir")


def scores(result):
    found = re.findall(r"best_score'?: ([\d.]+)", result.stdout)
    return [float(value) for value in dict.fromkeys(found)]


def last_line(result):
    return json.loads(result.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def portable(tmp_path_factory, v3):
    """Waits for v3, so that nothing large is fetched for those who have no runtimes."""
    folder = tmp_path_factory.mktemp("portable")
    project = copy_sample("twin-heads", folder)
    report = upgrade(project, "--stack", "portable")
    created = migrate("env", project, folder / "env")
    assert created.exit_code == 0, created.output
    runtime = Runtime(folder / "env")
    return SimpleNamespace(project=project, report=report, said=created.output, runtime=runtime)


def test_env_says_what_it_installs_and_builds_a_config(portable):
    assert re.search(r"mmcv-lite==2\.1\.0.*torch==.*Created .* builds \(", portable.said, re.S)
    assert "mmdet==" not in portable.said  # a fork is its own mmdet


def test_the_fork_trains_resumes_and_tests_as_it_did_on_mmcv_1(portable, v2, tmp_path):
    old, new, run = copy_sample("twin-heads", tmp_path), portable.project, portable.runtime.run
    upgrade(old, "--to", "2")
    expected = scores(v2.run(*TRAIN, "run", cwd=old))
    assert len(expected) == 2
    same = pytest.approx(expected, abs=2e-4)
    # Nothing but the environment says where the project is.
    assert scores(run(*TRAIN, "run", cwd=new, env={"PYTHONPATH": ""})) == same
    for project in (old, new):
        resumed = run(*TRAIN, "resumed", "--resume_from", project / "run/epoch_1.pth", cwd=new)
        assert "resumed epoch 1" in resumed.stdout
    tested = run("tools/test.py", TRAIN[1], old / "run/epoch_2.pth", cwd=new)
    assert scores(tested) == pytest.approx(expected[-1:], abs=2e-4)


def test_operators_match_compiled_mmcv_or_their_definition(portable, v3, tmp_path):
    script = FIXTURES / "portable/operators.py"
    v3.run("-B", script, "record", "expected.pth", cwd=tmp_path)
    errors = last_line(portable.runtime.run(script, "compare", "expected.pth", cwd=tmp_path))
    assert len(errors) == 80
    assert {name: error for name, error in errors.items() if not error < 1e-5} == {}


def test_checkpoints_missing_operators_and_half_precision(portable, tmp_path):
    ended = last_line(portable.runtime.run(FIXTURES / "portable/behaviours.py", cwd=tmp_path))
    assert ended["history"] == 2.5
    assert "Weights only load failed" in ended["an object"]
    assert ended["old format"] == [0.5, 1.5, 2.5]
    assert "PurePosixPath was not an allowed global" in ended["an object in the old format"]
    assert "update, which is not plain data" in ended["an attribute"]
    assert ended["missing"].startswith("NotImplementedError: mmcv's kernel 'convex_iou'")
    assert ended["half precision"] == ["torch.bfloat16", True]


def test_the_printed_commands_install_it_too(portable, tmp_path):
    """Through uv's pip, which has the downloads; scripts/try_install.py uses pip itself."""
    by_hand, uv = Runtime(tmp_path / "env"), find_uv_bin()
    subprocess.run([uv, "venv", "--python", portable.runtime.python, by_hand.prefix], check=True)
    commands = portable.report["next_steps"][-1]["commands"]
    assert len(commands) == 2
    for command in commands:
        variables = os.environ | {"VIRTUAL_ENV": str(by_hand.prefix)}
        subprocess.run([uv, *shlex.split(command)], cwd=portable.project, env=variables, check=True)
    by_hand.run("-c", "import mmdet.models, mmcv.ops", cwd=tmp_path)
