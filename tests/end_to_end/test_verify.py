"""`migrate verify` on real migrations: no alarm when they are right, and one when they are not."""

import json
import shutil

import pytest

from tests.helpers.projects import FIXTURES, SAMPLES, copy_sample, edit, migrate, read_tree, upgrade

COMPARED = ("parameters", "optimizer", "learning rate", "training input", "test input", "losses")


def verify(project, new, old, *options):
    """The exit status, the result, and its checks by name."""
    stacks = ["--python", new.python, *(["--old-python", old.python] if old else [])]
    result = migrate("verify", project, *stacks, "--format", "json", *options)
    data = json.loads(result.stdout)
    return result.exit_code, data, {check["check"]: check for check in data["checks"]}


def alarms(checks):
    return {name: one for name, one in checks.items() if one["status"] in ("different", "failed")}


@pytest.mark.parametrize(
    "source",
    [
        FIXTURES / "verify/old",
        FIXTURES / "cases/normalize-once/project",
        SAMPLES / "twin-heads",
        SAMPLES / "glimpse",
        SAMPLES / "trays",
    ],
    ids=["carried plugin", "normalize-once", "1.x fork", "2.x fork", "native plugin"],
)
def test_a_right_migration_is_the_same_and_nothing_is_written(v2, v3, tmp_path, source):
    project = shutil.copytree(source, tmp_path / "project")
    upgrade(project, "--upstream", v2.site_packages)
    before = read_tree(project, skip=()), sorted(project.rglob("*"))
    status, data, checks = verify(project, v3, v2)
    assert (status, alarms(checks)) == (0, {})
    assert {checks[name]["status"] for name in (*COMPARED, "gradients", "detections")} == {"same"}
    assert checks["devices"]["status"] == "ok"
    # The forks' runs are too short to be interrupted.
    is_fork = source.name in ("twin-heads", "glimpse")
    assert checks["resuming"]["status"] == ("not checked" if is_fork else "ok")
    if source.name in ("old", "project"):
        assert checks["metrics"]["status"] == "same"
    # glimpse skips a layer on a batch without boxes, and has none; trays takes no launcher.
    doubt = "not checked" if source.name in ("glimpse", "trays") else "ok"
    assert checks["two processes"]["status"] == doubt
    assert (read_tree(project, skip=()), sorted(project.rglob("*"))) == before
    if source.name == "twin-heads":
        assert "the old side is the project's `--to 2` form" in data["notes"][0]


def test_faults_in_a_forks_own_code_and_config_are_found(v2, v3, tmp_path):
    project = copy_sample("twin-heads", tmp_path)
    upgrade(project)
    edit(project / "mmdet/compat/operators.py", "iou_thr, offset=offset)", "iou_thr)")
    edit(project / "configs/twin_heads.py", "find_unused_parameters = True", "")
    (project / "mmdet/later.py").write_text("import os\nfrom mmcv.runner import Hook\n")
    status, _, checks = verify(project, v3, v2, "--config", "configs/twin_heads_sparse.py")
    assert status == 1
    assert (checks["operators"]["old"], checks["operators"]["new"]) == ("offset 1", "offset 0")
    assert checks["operators"]["leads"][0]["place"].startswith("mmdet/compat/operators.py:")
    assert "find_unused_parameters is off" in checks["two processes"]["detail"]
    assert checks["modules import"]["leads"][0]["place"] == "mmdet/later.py:2"


def test_the_new_stack_alone_compares_nothing_and_checks_a_given_checkpoint(v2, tmp_path):
    project = shutil.copytree(FIXTURES / "verify/old", tmp_path / "project")
    save = (
        "import torch; torch.save({'net.backbone.conv1.weight': torch.rand(8, 3, 7, 7)}, 'w.pth')"
    )
    v2.run("-c", save, cwd=tmp_path)
    options = "--config", "configs/gears.py", "--checkpoint", tmp_path / "w.pth"
    status, data, checks = verify(project, v2, None, *options)
    assert (status, list(alarms(checks)), data["summary"]["same"]) == (1, ["given checkpoint"], 0)
    assert "keys start with `net.`" in checks["given checkpoint"]["leads"][0]["what"]
    assert {checks[name]["status"] for name in ("losses", "detections", "two processes")} == {"ok"}
    assert checks["pretrained weights"]["status"] == "not checked"


def test_a_dataset_of_another_format_is_replaced_and_said_to_be_unchecked(v2, tmp_path):
    project = shutil.copytree(FIXTURES / "verify/old", tmp_path / "project")
    edit(project / "configs/gears.py", "type='CocoDataset'", "type='CustomDataset'")
    status, _, checks = verify(project, v2, None)
    assert (status, checks["dataset class"]["status"]) == (0, "not checked")
    assert checks["losses"]["status"] == "ok"


def test_a_script_that_takes_its_config_as_an_option_is_given_it_so(v2, tmp_path):
    project = copy_sample("glimpse", tmp_path)
    upgrade(project, "--to", "2")
    edit(project / "tools/train.py", "add_argument('config'", "add_argument('--config'")
    status, _, checks = verify(project, v2, None)
    assert (status, checks["losses"]["status"]) == (0, "ok")
