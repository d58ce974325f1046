import json
import subprocess
import sys

import pytest

from codemods.mmdet.mmcv_names import SUPPORTED, is_missing, successor
from tests.helpers.projects import FIXTURES, REPOSITORY

TABLE = json.loads((REPOSITORY / "codemods/mmdet/mmcv_names.json").read_text())


def test_the_table_is_what_the_installed_packages_give(v2, v3):
    command = [sys.executable, REPOSITORY / "scripts/mmcv_names.py", v2.python, v3.python]
    assert json.loads(subprocess.check_output(command)) == TABLE


def test_every_successor_and_support_name_imports(v3, tmp_path):
    names = [row[0] for row in TABLE["names"].values() if row[0]]
    names += [f"codemods.support.{place}" for place in SUPPORTED.values()]
    (tmp_path / "names.json").write_text(json.dumps([*names, "mmcv.runner.Hook"]))
    result = v3.run(FIXTURES / "forks/resolve_names.py", tmp_path / "names.json", cwd=REPOSITORY)
    assert json.loads(result.stdout.splitlines()[-1]) == ["mmcv.runner.Hook"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mmcv.Config", "mmengine.config.Config"),
        ("mmcv.cnn.CONV_LAYERS", "mmengine.registry.MODELS"),
        ("mmcv.runner.dist_utils.master_only", "mmengine.dist.master_only"),
        ("mmcv.jit", "mmcv.utils.jit"),
        ("mmcv.runner.save_checkpoint", None),  # mmengine's takes other arguments
        ("mmcv.tensorrt.TRTWraper", None),
    ],
)
def test_successor(old, new):
    assert is_missing(old)
    assert successor(old) == new


@pytest.mark.parametrize("name", ["mmcv.imread", "mmcv.ops.nms", "mmcv.cnn", "mmcv.runner.hooks"])
def test_kept_names_and_modules_are_not_missing_names(name):
    assert not is_missing(name)
