"""The code of ordinary users gives on mmdet 3 what it gave on 2.28."""

import json
import re
import shutil

import numpy as np
import pytest

from tests.helpers.plugins import findings
from tests.helpers.projects import FIXTURES, copy_sample, upgrade

SCRIPTS = FIXTURES / "scripts"


def flat(value):
    return [leaf for one in value for leaf in flat(one)] if isinstance(value, list) else [value]


def test_the_tutorial_notebook_learns_the_same(tmp_path, v2, v3):
    def run(runtime, project):
        output = runtime.run(SCRIPTS / "run_notebook.py", "plumbing.ipynb", cwd=project).stdout
        assert (project / "result.png").read_bytes() != (
            project / "plumbing/photos/a.png"
        ).read_bytes()
        biases = re.search(r"learnt \('valve', 'gasket'\): (.*)", output)[1].split()
        return np.array(biases, float) + 3, float(re.findall(r"AP50: ([\d.]+)", output)[-1])

    old_biases, old_score = run(v2, copy_sample("tutorial", tmp_path / "old"))
    project = copy_sample("tutorial", tmp_path / "new")
    assert findings(upgrade(project), "manual") == []
    assert "Runner.from_cfg(cfg)" in (project / "plumbing.ipynb").read_text()
    biases, score = run(v3, project)
    assert old_score > 0
    assert score == pytest.approx(old_score, abs=0.001)
    np.testing.assert_allclose(biases, old_biases, rtol=0.01)
    assert upgrade(project)["files"] == []


@pytest.fixture(scope="module")
def everyday(tmp_path_factory):
    project = shutil.copytree(SCRIPTS / "everyday", tmp_path_factory.mktemp("new") / "everyday")
    assert findings(upgrade(project), "manual") == []
    return project


def test_data_and_results_read_the_same(everyday, tmp_path, v2, v3):
    def seen(runtime, project):
        runtime.run("look.py", cwd=project)
        return json.loads((project / "seen.json").read_text())

    old, new = seen(v2, shutil.copytree(SCRIPTS / "everyday", tmp_path / "old")), seen(v3, everyday)
    assert new.keys() == old.keys()
    for name in old:
        assert flat(old[name]), name
        for one, wanted in zip(flat(new[name]), flat(old[name]), strict=True):
            is_text = isinstance(wanted, str)
            assert one == (wanted if is_text else pytest.approx(wanted, rel=1e-4, abs=1e-3)), name


def test_a_loop_around_a_model_of_ones_own_keeps_two_processes_in_step(everyday, v3):
    output = v3.run("own_model.py", cwd=everyday, ranks=2).stdout
    losses, moved = zip(*re.findall(r"loss (\S+) moved (\S+)", output), strict=True)
    assert (len(set(losses)), len(set(moved))) == (2, 1)
    assert float(moved[0]) != 0
