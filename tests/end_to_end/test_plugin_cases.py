"""Publicly reported faults of plugin migrations; each case's EXPECTED.md says what must hold."""

import shutil

import pytest

from tests.helpers.projects import FIXTURES, upgrade

CASES = (
    "tutorial-script",
    "pipeline-set-in-script",
    "class-balance-counts",
    "batch-of-frames",
    "custom-dataset-annotations",
    "datacontainer-extra-field",
    "five-band-images",
    "early-stopping-hook",
    "inference-result-format",
    "launch-script-flags",
    "loss-history-hook",
    "pretrained-backbone",
    "validation-loss-hook",
)


@pytest.mark.parametrize("name", CASES)
def test_case_holds_on_mmdet_3(name, tmp_path, v3):
    case = FIXTURES / "cases" / name
    project = shutil.copytree(case / "project", tmp_path / "project")
    report = upgrade(project)
    assert [one for one in report["findings"] if one["safety"] == "manual"] == []
    assert not (project / "mmdet2").exists()
    v3.run(case / "check.py", project, cwd=tmp_path)
