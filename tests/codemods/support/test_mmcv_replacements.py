"""The support modules for forks do on mmcv 2 what the originals do on mmcv 1.7."""

import json

import pytest

from tests.helpers.projects import FIXTURES, REPOSITORY

pytestmark = pytest.mark.xdist_group("mmcv-replacements")


@pytest.fixture(scope="module")
def behaviours(v2, v3, tmp_path_factory):
    homes = dict.fromkeys(("MMCV_HOME", "MMENGINE_HOME"), str(tmp_path_factory.mktemp("home")))
    script = FIXTURES / "forks/behaviours.py"
    old = v2.run(script, cwd=REPOSITORY, env=homes)
    new = v3.run(script, "--support", cwd=REPOSITORY, env=homes)
    return [json.loads(one.stdout.splitlines()[-1]) for one in (old, new)]


@pytest.mark.parametrize(
    "name",
    [
        *("batches", "parameter_groups", "offsets_under_their_old_name", "rates", "precisions"),
        *("registered", "pretrained_addresses"),
    ],
)
def test_same_as_mmcv(behaviours, name):
    old, new = behaviours
    assert old[name]
    assert new[name] == old[name]
