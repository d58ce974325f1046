"""Reported faults, and a spread of mmdet's own configs, on the real runtimes."""

import json
import runpy
import shutil

import pytest

from migrate.config.loader import Loader
from tests.helpers.projects import FIXTURES, upgrade

YARDSTICK = FIXTURES / "yardstick"


@pytest.mark.parametrize("name", ["classes-to-metainfo", "normalize-once", "cosine-lr-mult"])
def test_case(name, v3, tmp_path):
    case = FIXTURES / "cases" / name
    project = shutil.copytree(case / "project", tmp_path / "project")
    assert upgrade(project)["findings"] == []
    v3.run(case / "check.py", project, cwd=tmp_path)


def test_a_spread_of_the_wheels_configs_behaves_as_before(v2, v3, tmp_path):
    old = json.loads((YARDSTICK / "spread.json").read_text())
    wheel = v2.site_packages / "mmdet/.mim/configs"
    loader = Loader(lambda path: (wheel / path).read_text())
    for path in {link.path for name in old for link in loader.load(name).chain}:
        (tmp_path / "configs" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(wheel / path, tmp_path / "configs" / path)

    findings = upgrade(tmp_path)["findings"]
    arguments = ("configs", YARDSTICK / "spread.json", "new.json")
    v3.run(YARDSTICK / "fingerprint.py", *arguments, cwd=tmp_path)

    new = json.loads((tmp_path / "new.json").read_text())
    differences = runpy.run_path(str(YARDSTICK / "compare.py"))["differences"]
    differing = {name: aspects for name in old if (aspects := differences(old[name], new[name]))}
    renamed = "detr/detr_r50_8x2_150e_coco.py"
    assert differing == {renamed: ["weights", "optimizer"]}
    assert ("restructured-models", f"configs/{renamed}") in {
        (finding["codemod"], finding["path"]) for finding in findings
    }
